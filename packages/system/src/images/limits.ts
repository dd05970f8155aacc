export const isModelFormat = (mimeType: string) => /^image\/(png|jpeg|gif|webp)$/.test(mimeType);

/** Anthropic's API takes no longer edge once a conversation has over 20 images, and OpenAI's scales to about this. */
export const MAX_EDGE_PIXELS = 2000;
/** As base64 this is 5 MiB, the most that every model API takes. */
export const MAX_SENT_MIB = 3.75;
export const MAX_IMAGE_MIB = 64;
/** Of an image that is decoded row by row, and of one that the decoder must hold whole. */
export const MAX_STREAMED_MEGAPIXELS = 250;
export const MAX_HELD_MEGAPIXELS = 64;
/** Rows are decoded in bands, so width alone takes memory. */
export const MAX_WIDTH_PIXELS = 32_768;
