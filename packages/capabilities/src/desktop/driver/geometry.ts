/** In the pixels of the whole screen, unless something says otherwise. */
export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export const centreOf = ({ x, y, width, height }: Box): Point => ({ x: x + width / 2, y: y + height / 2 });

export const holds = (box: Box, { x, y }: Point) =>
  x >= box.x && y >= box.y && x < box.x + box.width && y < box.y + box.height;

export const scaled = ({ x, y, width, height }: Box, by: number): Box => ({
  x: x * by,
  y: y * by,
  width: width * by,
  height: height * by,
});

export const moved = (box: Box, by: Point, sign = 1): Box => ({
  ...box,
  x: box.x + sign * by.x,
  y: box.y + sign * by.y,
});

/** In whole pixels. Undefined if they do not meet. */
export function overlap(a: Box, b: Box): Box | undefined {
  const [x, y] = [Math.round(Math.max(a.x, b.x)), Math.round(Math.max(a.y, b.y))];
  const width = Math.round(Math.min(a.x + a.width, b.x + b.width)) - x;
  const height = Math.round(Math.min(a.y + a.height, b.y + b.height)) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}
