const BASES = {
	ArgumentTypeError: TypeError,
	ArgumentError: RangeError,
	RangeError,
	LimitError: RangeError,
	BoundsError: RangeError,
	OutOfMemory: RangeError,
	StateError: Error,
	NotSupported: Error,
	DeviceUnavailable: Error,
	DeviceError: Error,
	DeviceLost: Error,
};

/**
 * An error with the name that its class has in Python.
 * @param {keyof typeof BASES} name
 * @param {string} message
 */
export const error = (name, message) => Object.assign(new BASES[name](message), { name });

/** @param {unknown} value */
export function shown(value) {
	if (typeof value === "string") return JSON.stringify(value.slice(0, 100));
	const { constructor: type, length } = Object(value);
	return Object(value) === value ? `${type?.name}${length >= 0 ? `(${length})` : ""}` : String(value);
}

/**
 * As Python shows one.
 * @param {readonly unknown[]} items
 */
export const tuple = (items) => `(${items.join(", ")}${items.length === 1 ? "," : ""})`;
