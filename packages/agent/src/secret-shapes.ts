// How a secret is told from other text, where nothing says which is which.

export const HIDDEN = "[hidden]";
export const SECRET_NAME =
  /key|token|secret|passw|auth(?!ors?(\b|_))|credential|cookie|(\b|_)(pat|pass|pwd|dsn)(\b|_)/i;
export const URL_PASSWORD = /(?<=:\/\/[^\s:/@]*:)[^\s/]+(?=@)/g;
