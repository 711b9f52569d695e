// What the browser keeps. With its storage switched off, values last until the page closes.

/** @param {() => Storage} storage */
function shelf(storage) {
  const spare = new Map();
  return {
    /** @type {(key: string) => any} */
    get(key) {
      try {
        return spare.get(key) ?? JSON.parse(storage().getItem(`cribbage-${key}`) ?? "null");
      } catch {
        return null;
      }
    },
    /** @type {(key: string, value: unknown) => void} */
    set(key, value) {
      try {
        storage().setItem(`cribbage-${key}`, JSON.stringify(value));
        spare.delete(key);
      } catch {
        spare.set(key, value);
      }
    },
  };
}

export const everyTab = shelf(() => localStorage);
export const thisTab = shelf(() => sessionStorage);
