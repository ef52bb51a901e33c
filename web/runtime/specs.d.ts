// What the export writes of each kernel, and what the runtime's files pass one another.

import type { DType } from "./types.js";

export interface Param {
	name: string;
	kind: "buffer" | "scalar" | "override";
	dtype?: DType;
	ndim?: number;
	item?: number[];
	minBytes?: number;
	/** The bytes of data in each item of a WGSL array, and the greater distance from one to the next. */
	stride?: number[];
	/** Of one that the caller does not see. */
	role?: string;
	of: number;
	axis: number;
}

/** The index of a parameter, or the members of a vector or record. */
export type Tree = number | [string | number, Tree][];

export interface Kernel {
	name: string;
	args: [string, Tree][];
	params: Param[];
	block: number[];
	needsGrid: boolean;
	/** The number of the first of its sites, and each one's kind and text. */
	site: number;
	sites: [string, string][];
}

export interface Binding {
	param: number;
	group: number;
	binding: number;
	type: "storage" | "read-only-storage" | "uniform" | "texture";
	name: string;
	/** Only where it can be merged with another of the same element type. */
	declaration?: string;
	element?: string;
}

export interface Uniform {
	group: number;
	binding: number;
	size: number;
	scalars: [param: number, offset: number, stored: DType][];
}

export interface Variant {
	entry: string;
	code: string;
	params: Param[];
	generated: boolean;
	/** For each axis of its grid, that of the launch. */
	axes: number[];
	block: number[];
	/** It serves launches whose parameters are within these ends, and that have at `most` so many threads. */
	when: [param: number, least: number, most: number][];
	most?: number[];
	/** For a launch whose last block is short along that axis. */
	warnings?: [axis: number, text: string][];
	/** The same, for arguments that share a buffer. */
	aliased?: Variant;
	buffers: Binding[];
	uniforms: Uniform[];
	flags: number;
	scratchPages: number;
}

export interface Code {
	obstacle?: string;
	variants: Variant[];
	features: GPUFeatureName[];
	limits: [name: keyof GPUSupportedLimits, count: number, what: string][];
}

export type Builds = Record<"webgpu" | "wasm" | "baseline", () => Promise<{ default: Code[] }>>;

/** An allocation. On wasm its `id` is its address. */
export interface Memory {
	id: number;
	size: number;
	buffer?: GPUBuffer;
	/** Whether WebGPU has had no room for it. */
	failed?: boolean;
}

export interface Span {
	memory: Memory;
	offset: number;
	nbytes: number;
}

/** A variant's arguments: numbers, and a Span for each buffer. */
// biome-ignore lint/suspicious/noExplicitAny: Each parameter tells which.
export type Args = any[];

export interface Backend {
	name: "webgpu" | "wasm";
	description: string;
	gpuDevice?: GPUDevice;
	code: Code[];
	maxGrid: number;
	obstacle(code: Code): string | undefined;
	allocate(nbytes: number): Memory;
	release(memory: Memory): void;
	write(span: Span, bytes: Uint8Array): void;
	zero(span: Span): void;
	/** The bytes as they are after the work so far. */
	read(spans: Span[]): Promise<ArrayBuffer[]>;
	launch(name: string, variant: Variant, args: Args, grid: number[]): void;
	flush(): void;
	/** Throws if the device is lost. */
	check(): void;
	close(): void;
}
