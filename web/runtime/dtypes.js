/** @import { DType, Values } from "./types.js" */
import { error, shown } from "./errors.js";

/** How each is held in memory. */
const STORED = {
	int8: Int8Array,
	uint8: Uint8Array,
	int16: Int16Array,
	uint16: Uint16Array,
	int32: Int32Array,
	uint32: Uint32Array,
	int64: BigInt64Array,
	uint64: BigUint64Array,
	float32: Float32Array,
	float64: Float64Array,
	bool: Uint8Array,
	float16: Uint16Array,
	bfloat16: Uint16Array,
};
const DTYPES = /** @type {DType[]} */ (Object.keys(STORED));

/** @type {Record<string, [number | bigint, number | bigint]>} */
const ENDS = { bool: [0, 1], int64: [-(2n ** 63n), 2n ** 63n - 1n], uint64: [0, 2n ** 64n - 1n] };
for (const bits of [8, 16, 32]) {
	ENDS[`int${bits}`] = [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1];
	ENDS[`uint${bits}`] = [0, 2 ** bits - 1];
}

/** @param {DType} dtype */
export function itemsize(dtype) {
	if (!Object.hasOwn(STORED, dtype)) {
		throw error("ArgumentTypeError", `a dtype is one of ${DTYPES.join(", ")}, not ${shown(dtype)}.`);
	}
	return STORED[dtype].BYTES_PER_ELEMENT;
}

/**
 * Of a typed array, which may be of another frame or context.
 * @param {any} values
 */
export function dtypeOf(values) {
	const name = values?.[Symbol.toStringTag]?.replace(/Big|Clamped|Array/g, "").toLowerCase();
	return DTYPES.find((dtype) => dtype === name);
}

// To look one up is far quicker than `**`.
const POWERS = Float64Array.from({ length: 280 }, (_, k) => 2 ** (k - 140));

/** @param {number} exponent */
const twoTo = (exponent) => POWERS[exponent + 140];

/**
 * The bits of the nearest float of 16 bits, with ties to even.
 * @param {number} x
 * @param {DType} dtype
 */
export function toBits(x, dtype) {
	const digits = dtype === "float16" ? 10 : 7;
	const bias = (1 << (14 - digits)) - 1;
	const infinity = (2 * bias + 1) << digits;
	const size = Math.abs(x);
	if (Number.isNaN(x)) return infinity | (1 << (digits - 1));
	const exponent = Math.min(Math.max(Math.floor(Math.log2(size)), 1 - bias), bias + 1);
	const units = size / twoTo(exponent - digits);
	const rounded = units % 2 === 0.5 ? units - 0.5 : Math.round(units);
	const bits = Math.min(((exponent + bias - 1) << digits) + rounded, infinity);
	return bits | (x < 0 || Object.is(x, -0) ? 0x8000 : 0);
}

/**
 * @param {number} bits
 * @param {DType} dtype
 */
function fromBits(bits, dtype) {
	const digits = dtype === "float16" ? 10 : 7;
	const bias = (1 << (14 - digits)) - 1;
	const exponent = (bits & 0x7fff) >> digits;
	const fraction = (bits % (1 << digits)) / (1 << digits);
	const finite = exponent ? (1 + fraction) * twoTo(exponent - bias) : fraction * twoTo(1 - bias);
	const size = exponent <= 2 * bias ? finite : fraction ? Number.NaN : Number.POSITIVE_INFINITY;
	return bits & 0x8000 ? -size : size;
}

/** @param {DType} dtype */
const isHalf = (dtype) => dtype === "float16" || dtype === "bfloat16";

/**
 * A value as `dtype` holds it: a bigint for 64-bit integers, and else a number.
 * @param {unknown} value
 * @param {DType} dtype
 * @param {string} where
 */
export function scalar(value, dtype, where) {
	const number = typeof value === "boolean" ? Number(value) : value;
	const ends = ENDS[dtype];
	if (typeof number !== "bigint" && (typeof number !== "number" || (ends && !Number.isInteger(number)))) {
		const advice = typeof number === "number" ? " Convert it with Math.round()." : "";
		throw error("ArgumentTypeError", `${where} must be a scalar of ${dtype}, not ${shown(value)}.${advice}`);
	}
	if (ends) {
		if (number >= ends[0] && number <= ends[1]) return typeof ends[1] === "bigint" ? BigInt(number) : Number(number);
		throw error("RangeError", `${where} is ${number}, which does not fit ${dtype} (${ends.join(" to ")}).`);
	}
	const real = Number(number);
	const rounded = isHalf(dtype) ? fromBits(toBits(real, dtype), dtype) : dtype === "float32" ? Math.fround(real) : real;
	if (Number.isFinite(rounded) || !Number.isFinite(real)) return rounded;
	throw error("RangeError", `${where} is ${number}, which does not fit ${dtype}.`);
}

/**
 * @param {Values} values
 * @param {DType} dtype
 */
export function encode(values, dtype) {
	/** @type {any} */
	let array = values;
	if (dtypeOf(values) !== dtype) {
		array = new STORED[dtype](values.length);
		for (let k = 0; k < values.length; k++) {
			const value = scalar(values[k], dtype, "an item");
			array[k] = isHalf(dtype) ? toBits(Number(value), dtype) : value;
		}
	}
	return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/**
 * @param {ArrayBuffer} bytes
 * @param {DType} dtype
 */
export function decode(bytes, dtype) {
	if (!isHalf(dtype)) return new STORED[dtype](bytes);
	return new Float32Array(new Uint16Array(bytes)).map((bits) => fromBits(bits, dtype));
}
