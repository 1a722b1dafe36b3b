/** `kernels/`, compiled by the build, in base64. */
export declare const KERNELS: string;
