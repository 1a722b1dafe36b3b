/** What `#kernels` and `#wasm/NAME` give: a compiled module in workerd, and its bytes in base64 elsewhere. */
export declare const WASM: object | string;
