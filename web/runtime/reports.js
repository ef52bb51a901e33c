// The words that kernels leave for the host, as text: a failed check, and the lines that they print.

/** @import { Kernel } from "./specs.js" */
import { error, tuple } from "./errors.js";

export const WORD_ITEMS = 34;
export const LAUNCH = 1;
export const LINES = 4;
const ROOM = 2 ** 18;
export const LOG_ITEMS = LINES + ROOM + 520;

/** Takes values from words in turn. */
class Words {
	/** @param {Uint32Array} words */
	constructor(words, at = 0) {
		this.view = new DataView(words.buffer);
		this.at = at;
	}

	/** @param {string} dtype */
	take(dtype) {
		const at = 4 * this.at;
		this.at += dtype.endsWith("64") ? 2 : 1;
		if (dtype === "int64") return this.view.getBigInt64(at, true);
		if (dtype === "float64") return this.view.getFloat64(at, true);
		if (dtype.includes("float")) return this.view.getFloat32(at, true);
		return dtype === "uint32" ? this.view.getUint32(at, true) : this.view.getInt32(at, true);
	}
}

/**
 * @param {Kernel[]} kernels
 * @param {number} number
 */
function siteOf(kernels, number) {
	const kernel = kernels.findLast(({ site }) => site <= number);
	return kernel?.sites[number - kernel.site];
}

/**
 * @param {Kernel[]} kernels
 * @param {Uint32Array} word
 */
export function failure(kernels, word) {
	const [site, ownSite] = word;
	if (!site) return undefined;
	const [kind, text] = siteOf(kernels, ownSite || site) ?? [
		"",
		"a kernel damaged its error word with an unchecked store.",
	];
	const form = ownSite && word[2];
	const [threadAxes, axes, items, itemAxes] = [0, 4, 8, 12].map((shift) => (form >> shift) & 15);
	const words = new Words(word, 3);
	const numbers = Array.from({ length: threadAxes + 2 * axes }, (_, k) =>
		Number(words.take((form >>> (16 + k)) & 1 ? "int64" : "int32")),
	);
	const thread = numbers.splice(0, threadAxes);
	const shape = numbers.filter((_, k) => k % 2 === 0);
	const facts = [];
	for (const [axis, extent] of shape.entries()) {
		const first = numbers[2 * axis + 1];
		const last = first + (axis === axes - 1 ? items - 1 : 0);
		if (!facts.length && (first < 0 || last >= extent)) {
			const whole = tuple(axis < axes - itemAxes ? shape.slice(0, axes - itemAxes) : shape);
			facts.push(`index ${first}${first === last ? "" : ` to ${last}`} on axis ${axis} of shape ${whole}`);
		}
	}
	if (threadAxes) facts.push(`in thread ${threadAxes > 1 ? tuple(thread) : thread[0]}`);
	let message = kind === "values" ? filled(text, ownSite ? words : undefined) : text;
	if (facts.length) message += message.endsWith(".") ? ` It was ${facts.join(", ")}.` : ` (${facts.join(", ")})`;
	return error(kind === "index" ? "BoundsError" : "DeviceError", message);
}

/**
 * In the order of launches and threads.
 * @param {Kernel[]} kernels
 * @param {Uint32Array} log
 */
export function printed(kernels, log) {
	const words = new Words(log, LINES);
	const lines = [];
	while (words.at < LINES + Math.min(log[0], ROOM)) {
		const [kind, template = ""] = siteOf(kernels, Number(words.take("uint32"))) ?? [];
		if (kind !== "print") break;
		const launch = Number(words.take("uint32"));
		const [x, y, z] = [0, 1, 2].map(() => Number(words.take(launch % 2 ? "int64" : "int32")));
		lines.push({ launch, x, y, z, text: filled(template, words) });
	}
	lines.sort((a, b) => a.launch - b.launch || a.z - b.z || a.y - b.y || a.x - b.x);
	const note = log[2]
		? `[${log[2]} more printed lines were left out. Print from fewer threads, or sync more often.]`
		: "";
	return lines.map(({ text }) => text).join("") + note;
}

/**
 * @param {string} template
 * @param {Words} [words]
 */
function filled(template, words) {
	/** @type {(string | [string, string])[]} */
	const parts = JSON.parse(template);
	return parts
		.map((part) => (typeof part === "string" ? part : words ? formatted(words.take(part[0]), ...part) : "?"))
		.join("");
}

/**
 * Of Python's format specs, this follows the fill, alignment, sign, width, precision, and the types b, e, f, o and x.
 * @param {number | bigint} value
 * @param {string} dtype
 * @param {string} spec
 */
function formatted(value, dtype, spec) {
	if (dtype === "bool" && !spec) return value ? "True" : "False";
	const [, fill, align, sign = "", zero, width = 0, precision, type = ""] =
		/^(?:(.)?([<>^=]))?([+ ])?[-z#]*(0)?(\d+)?[,_]?(?:\.(\d+))?(.)?/.exec(spec) ?? [];
	const size = value < 0 ? -value : value;
	const real = Number(size);
	const digits = Math.min(Number(precision ?? 6), 99);
	let text = size.toString({ b: 2, o: 8, x: 16 }[type.toLowerCase()]);
	if (!Number.isFinite(real)) text = real ? "inf" : "nan";
	else if (/[ef]/i.test(type)) {
		const method = /f/i.test(type) ? "toFixed" : "toExponential";
		const exact = real[method](100).replace(/0+(?=e|$)/, "");
		// JavaScript would round this one up.
		const isEvenTie = exact === real[method](digits + 1) && /[02468]\.?5(e|$)/.test(exact);
		text = isEvenTie ? exact.replace(/\.?5(?=e|$)/, "") : real[method](digits);
		if (real >= 1e21 && method === "toFixed") text = BigInt(real) + (0).toFixed(digits).slice(1);
	} else if (dtype.includes("float")) text = shortest(real, dtype);
	text = text.replace(/(e[+-])(\d)$/, (_, start, digit) => `${start}0${digit}`);
	const lead = value < 0 || Object.is(value, -0) ? "-" : sign;
	const padding = (fill ?? zero ?? " ").repeat(Math.max(Number(width) - lead.length - text.length, 0));
	const before = { "<": 0, "^": padding.length >> 1 }[align] ?? padding.length;
	const whole =
		(align ?? (zero && "=")) === "="
			? lead + padding + text
			: padding.slice(0, before) + lead + text + padding.slice(before);
	return /[A-Z]/.test(type) ? whole.toUpperCase() : whole;
}

/**
 * The fewest digits that tell it from others of its type.
 * @param {number} real
 * @param {string} dtype
 */
function shortest(real, dtype) {
	let near = real;
	for (let digits = 9; digits && dtype !== "float64"; digits--) {
		const fewer = Number(real.toPrecision(digits));
		if (Math.fround(fewer) === Math.fround(real)) near = fewer;
	}
	if (near && (near < 1e-4 || near >= (dtype === "float64" ? 1e16 : 1e6))) return near.toExponential();
	return Number.isInteger(near) ? near.toFixed(1) : String(near);
}
