/** The text of each file in explorer/, by its name. */
declare const files: Readonly<Record<string, string>>;
export default files;
