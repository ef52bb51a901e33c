// What a launch binds. WebGPU starts a binding only at a multiple of 256 bytes, and lets nothing share a buffer with
// a binding that is written.

/** @import { Args, Binding, Span, Variant } from "./specs.js" */
import { error } from "./errors.js";

export const ALIGNMENT = 256;

/** @param {number} count */
export const wholeWords = (count) => Math.ceil(count / 4) * 4;

/**
 * The bytes from `start` to `end` of the span's memory. With a `host`, the code reaches them by that one's name. With
 * `isCopied`, they are bound as a copy, which goes back if it is written.
 * @typedef {{ binding: Binding, span: Span, start: number, end: number, host?: Slot, isCopied: boolean }} Slot
 */

/**
 * @param {string} name
 * @param {Variant} variant
 * @param {Args} args
 * @param {GPUSupportedLimits} limits
 */
export function slotsOf(name, { buffers, params, generated }, args, limits) {
	/** @type {Slot[]} */
	const slots = buffers.map((binding) => {
		/** @type {Span} */
		const span = args[binding.param];
		const start = span.offset - (generated ? span.offset % ALIGNMENT : 0);
		return {
			binding,
			span,
			start,
			end: wholeWords(span.offset + span.nbytes),
			isCopied: !span.nbytes || start % ALIGNMENT > 0,
		};
	});
	const filled = slots.filter(({ span }) => span.nbytes);
	const written = filled.filter(({ binding }) => binding.type === "storage");
	for (const slot of filled) {
		const { binding, span, start, end } = slot;
		const host = written.find(
			(other) => other.span.memory === span.memory && (!other.isCopied || other.start === start),
		);
		const most = binding.type === "uniform" ? limits.maxUniformBufferBindingSize : limits.maxStorageBufferBindingSize;
		if (end - start > most) {
			throw error(
				"LimitError",
				`${name}: argument '${params[binding.param].name}' is past the ${most} bytes that a launch can take here. Pass it in slices.`,
			);
		}
		if (!host || host === slot) continue;
		const [first, last] = [Math.min(host.start, start), Math.max(host.end, end)];
		const fits = generated ? last - first <= most : start === host.start && end === host.end;
		slot.isCopied = !(fits && binding.element && binding.element === host.binding.element);
		if (!slot.isCopied) [slot.host, host.start, host.end] = [host, first, last];
	}
	for (const slot of filled.filter(({ isCopied }) => isCopied)) {
		const { binding, span, end } = slot;
		const start = span.offset - (span.offset % 4);
		/** @param {Slot} other */
		const overlaps = (other) =>
			other !== slot &&
			other.host !== slot &&
			other.span.memory === span.memory &&
			other.span.offset < end &&
			start < other.span.offset + other.span.nbytes;
		const fault =
			start < span.offset && !generated
				? "must start at a multiple of 4 bytes"
				: written.some(overlaps) && "overlaps one that is written, and WebGPU cannot bind both";
		if (fault) throw error("NotSupported", `${name}: argument '${params[binding.param].name}' ${fault}. Pass a copy.`);
		slot.start = start;
	}
	return slots;
}

/**
 * The code in which each slot that has a host is that one.
 * @param {string} code
 * @param {Slot[]} slots
 */
export function merged(code, slots) {
	let text = code;
	for (const { binding, host } of slots) {
		if (!host) continue;
		const uses = new RegExp(`(?<![.\\p{ID_Continue}])${binding.name}(?!\\p{ID_Continue})`, "gu");
		text = text.replace(binding.declaration ?? "", "").replace(uses, host.binding.name);
	}
	return text;
}
