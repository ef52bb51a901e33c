/** @import { Device } from "./device.js" */
/** @import { Memory } from "./specs.js" */
/** @import { DType, Shape, Values } from "./types.js" */
import { decode, dtypeOf, encode, itemsize } from "./dtypes.js";
import { error, shown, tuple } from "./errors.js";

/**
 * What a buffer and its views share. The memory goes back when this is dropped, or ended.
 * @typedef {{ memory: Memory, live: boolean }} Lease
 */

/** @param {readonly number[]} extents */
export const product = (extents) => extents.reduce((a, b) => a * b, 1);

/** @param {Shape} shape */
export function extentsOf(shape) {
	const extents = Array.isArray(shape) ? [...shape] : [shape];
	if (!extents.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
		const given = extents.map(shown).join(", ");
		throw error("ArgumentError", `a shape is a count or an array of counts, not ${given}.`);
	}
	return Object.freeze(/** @type {number[]} */ (extents));
}

/** @param {Values} values */
export function lengthOf(values) {
	if (Array.isArray(values) || dtypeOf(values)) return values.length;
	throw error("ArgumentTypeError", `values come in a typed array or an array, not in ${shown(values)}.`);
}

export class Buffer {
	#device;
	#lease;

	/**
	 * @param {Device} device
	 * @param {Lease} lease
	 * @param {readonly number[]} shape
	 * @param {DType} dtype
	 */
	constructor(device, lease, shape, dtype, offset = 0, isSlice = false) {
		this.#device = device;
		this.#lease = lease;
		this.memory = lease.memory;
		this.shape = shape;
		this.dtype = dtype;
		this.offset = offset;
		this.size = product(shape);
		this.nbytes = this.size * itemsize(dtype);
		this.isSlice = isSlice;
	}

	/**
	 * Its device, if both are still usable.
	 * @param {string} what
	 */
	live(what = "this buffer") {
		this.#device.check();
		if (!this.#lease.live) throw error("StateError", `${what} has been freed. Allocate a new one.`);
		return this.#device;
	}

	get gpuBuffer() {
		this.live().flush();
		return this.memory.buffer;
	}

	async read() {
		const [bytes] = await this.live().fetch([this]);
		return decode(bytes, this.dtype);
	}

	/** @param {Values} values */
	write(values) {
		if (lengthOf(values) !== this.size) {
			throw error("ArgumentError", `cannot write ${values.length} values to a buffer of shape ${tuple(this.shape)}.`);
		}
		this.live().backend.write(this, encode(values, this.dtype));
	}

	zero() {
		this.live().backend.zero(this);
	}

	slice(start = 0, end = this.shape[0]) {
		const [rows, ...rest] = this.shape;
		if (rows === undefined || !Number.isInteger(start) || !Number.isInteger(end)) {
			throw error("ArgumentTypeError", "slice() takes integers, and a buffer that has an axis.");
		}
		const [first, last] = [start, end].map((at) => (at < 0 ? Math.max(rows + at, 0) : Math.min(at, rows)));
		const offset = this.offset + first * product(rest) * itemsize(this.dtype);
		return new Buffer(
			this.live(),
			this.#lease,
			extentsOf([Math.max(last - first, 0), ...rest]),
			this.dtype,
			offset,
			true,
		);
	}

	/**
	 * @param {Shape} shape
	 * @param {number[]} more
	 */
	reshape(shape, ...more) {
		const extents = extentsOf(more.length ? [Number(shape), ...more] : shape);
		if (product(extents) !== this.size) {
			throw error("ArgumentError", `cannot give a buffer of shape ${tuple(this.shape)} the shape ${tuple(extents)}.`);
		}
		return new Buffer(this.live(), this.#lease, extents, this.dtype, this.offset, this.isSlice);
	}

	free() {
		if (!this.isSlice) this.#device.end(this.#lease);
		this.#lease = { ...this.#lease, live: false };
	}
}
