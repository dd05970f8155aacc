import { type CallContext, type Located, withNotes } from "@tool-host/core";
import { hasCode, type Output, ToolHostError } from "@tool-host/protocol";
import { isModelFormat, loadImages, MAX_IMAGE_MIB, MAX_SENT_MIB, type OpenFile } from "@tool-host/system";

interface ImageFile {
  file: OpenFile;
  path: Located;
  mimeType: string;
  part: number | undefined;
}

const pixels = ({ width, height }: { width: number; height: number }) => `${width}×${height}`;

/** ReadFile's result for an image. */
export async function readImage(request: ImageFile, context: CallContext): Promise<Output> {
  const { file, path, mimeType, part } = request;
  const [{ size: length }, name] = [file.stats, path.shown];
  if (length > MAX_IMAGE_MIB << 20) {
    throw new ToolHostError(
      "LimitExceeded",
      `${name} is an image of ${length} bytes, and the limit is ${MAX_IMAGE_MIB} MiB. Read a smaller copy.`,
    );
  }
  const { fitImage } = await loadImages();
  const bytes = await file.read(0, length);
  const options = { name, part, signal: context.signal };
  const fitted = await fitImage(bytes, mimeType, options).catch((error: unknown) => {
    if (!hasCode(error, "EncodingError")) throw error;
    if (length > MAX_SENT_MIB * 2 ** 20)
      throw new ToolHostError("LimitExceeded", `${error.message} It is too large to be sent as it is.`);
    // A damaged image would make a model's API refuse the rest of the conversation. A program may have a use for it.
    if (context.forModel || !isModelFormat(mimeType)) throw error;
    return error;
  });
  if (fitted instanceof ToolHostError) {
    const images = [{ mimeType, data: bytes.toString("base64") }];
    return { text: fitted.message, data: { mimeType, damaged: true }, images };
  }

  const { size, shown, turned, parts, region, image } = fitted;
  const isScaled = shown && pixels(shown) !== pixels(region ?? size);
  const notes = [
    region &&
      `This is part ${part} of ${parts}: ${pixels(region)} pixels from x ${region.left}, y ${region.top}.`,
    turned && "It was turned upright.",
    isScaled && `It was scaled down to ${pixels(shown)} to fit a model.`,
    shown && shown.mimeType !== mimeType && `It was converted to ${shown.mimeType}.`,
    shown?.mimeType === mimeType && !(region ?? (turned || isScaled)) && "It was compressed to fit a model.",
    parts && !region && `To read it closely, pass \`part\`, from 1 to ${parts}.`,
  ];
  return {
    text: withNotes(
      `${name} is an image (${mimeType}, ${pixels(size)}, ${length} bytes).`,
      notes.filter((note) => typeof note === "string"),
    ),
    data: {
      mimeType,
      ...size,
      ...(shown && { shown: { width: shown.width, height: shown.height, ...(region && { region }) } }),
      ...(parts && { parts }),
    },
    images: [image],
  };
}
