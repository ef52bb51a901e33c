// The shaders that the WebGPU backend runs for itself.

/** @import { Binding, Variant } from "./specs.js" */
import { WORD_ITEMS } from "./reports.js";

/**
 * One thread, on one buffer and `count` words.
 * @param {string} body
 * @param {number} count
 * @param {string} more
 * @returns {Variant}
 */
function helper(body, count, more) {
	const code = `@group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @group(0) @binding(1) var${more};
    @compute @workgroup_size(1) fn main() { ${body} }`;
	/** @type {Binding[]} */
	const buffers = [{ param: 0, group: 0, binding: 0, type: "storage", name: "words" }];
	const scalars = Array.from({ length: count }, (_, k) => [k + 1, 4 * k, "int32"]);
	const uniforms = count ? [{ group: 0, binding: 1, size: 16, scalars }] : [];
	return /** @type {any} */ ({ entry: "main", code, params: [], generated: true, buffers, uniforms });
}

/** Sets the bits of a mask in one word, as WebGPU writes only whole ones. It takes the word's index, mask and bits. */
export const PATCH = helper("words[p.x] = (words[p.x] & ~p.y) | p.z;", 3, "<uniform> p: vec4<u32>");

/** Fills an error word that is clear from the texture that stood for it. Its facts count only if one thread wrote all. */
export const COLLECT = helper(
	`if (words[0] != 0u) { return; }
  let first = textureLoad(report, vec2(0, 0), 0);
  for (var k = 0; k < ${WORD_ITEMS}; k++) {
    let texel = textureLoad(report, vec2(k, 0), 0);
    words[k] = texel.x;
    if (texel.y != 0u && any(texel.yzw != first.yzw)) { words[1] = 0u; return; }
  }`,
	0,
	" report: texture_2d<u32>",
);
