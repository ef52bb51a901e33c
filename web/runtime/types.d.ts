/** What `read` gives for each dtype. Floats of 16 bits come as 32, and a bool as 0 or 1. */
export interface Arrays {
	bool: Uint8Array<ArrayBuffer>;
	int8: Int8Array<ArrayBuffer>;
	uint8: Uint8Array<ArrayBuffer>;
	int16: Int16Array<ArrayBuffer>;
	uint16: Uint16Array<ArrayBuffer>;
	int32: Int32Array<ArrayBuffer>;
	uint32: Uint32Array<ArrayBuffer>;
	int64: BigInt64Array<ArrayBuffer>;
	uint64: BigUint64Array<ArrayBuffer>;
	float16: Float32Array<ArrayBuffer>;
	bfloat16: Float32Array<ArrayBuffer>;
	float32: Float32Array<ArrayBuffer>;
	float64: Float64Array<ArrayBuffer>;
}

export type DType = keyof Arrays;
type Plain = Exclude<DType, "bool" | "float16" | "bfloat16">;
type Tag<A> = A extends { [Symbol.toStringTag]: infer Name } ? Name : never;
type DTypeOf<A> = A extends Uint8ClampedArray
	? "uint8"
	: { [T in Plain]: Tag<A> extends Tag<Arrays[T]> ? T : never }[Plain];
export type Shape = number | readonly number[];
export type Values = ArrayLike<number | bigint | boolean>;

/** How much to run: so many threads, or so many blocks, along up to three axes. */
export type Launch = { threads: Shape } | { grid: Shape };

export interface Options {
	/** The most threads that wasm uses on a page that is cross-origin isolated. By default, one for each core. */
	threads?: number;
}

/** A contiguous array on a device. */
export interface Buffer<T extends DType = DType> {
	readonly dtype: T;
	readonly shape: readonly number[];
	readonly size: number;
	readonly nbytes: number;
	/** On WebGPU, the `GPUBuffer` that holds it from `offset` on, with the work so far submitted. */
	// biome-ignore lint/suspicious/noExplicitAny: WebGPU's types would be a dependency.
	readonly gpuBuffer: any;
	readonly offset: number;
	/** The values, once earlier work is done. It rejects if a check has failed. */
	read(): Promise<Arrays[T]>;
	write(values: Values): void;
	zero(): void;
	/** A view of those rows. Negative numbers count from the end. */
	slice(start?: number, end?: number): Buffer<T>;
	reshape(shape: Shape): Buffer<T>;
	reshape(...extents: number[]): Buffer<T>;
	/** Give the memory back, which ends all views of it. On a slice, this ends that slice alone. */
	free(): void;
}

export interface Device<Kernels> {
	readonly name: "webgpu" | "wasm";
	/** The adapter, or wasm's build and threads. */
	readonly description: string;
	readonly kernels: Kernels;
	/** On WebGPU, the `GPUDevice`. */
	// biome-ignore lint/suspicious/noExplicitAny: As above.
	readonly gpuDevice: any;
	/** A buffer of zeros. */
	alloc<T extends DType = "float32">(shape: Shape, dtype?: T): Buffer<T>;
	upload<T extends DType>(values: Values, dtype: T): Buffer<T>;
	upload<A extends ArrayBufferView>(values: A): Buffer<DTypeOf<A>>;
	upload(values: readonly number[]): Buffer<"float32">;
	/** Submit the work so far, which otherwise waits until the running script has ended. */
	flush(): void;
	/** Wait for all work. It rejects if a check has failed. */
	sync(): Promise<void>;
	close(): void;
}
