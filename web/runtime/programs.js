// Launches on WebGPU: pipelines and bind groups, each made once, and the scalars of each launch.

/** @import { Batch } from "./batch.js" */
/** @import { Slot } from "./bindings.js" */
/** @import { Args, Backend, Memory, Variant } from "./specs.js" */
import { ALIGNMENT, merged, slotsOf } from "./bindings.js";
import { itemsize, toBits } from "./dtypes.js";

import { COLLECT } from "./helpers.js";
import { WORD_ITEMS } from "./reports.js";

const MAX_PLANS = 4096;

/**
 * `offsets` has the index and the value of each parameter that says where a buffer starts within its binding.
 * @typedef {{ pipeline: GPUComputePipeline, groups: GPUBindGroup[], offsets: number[][] }} Plan
 */

/** @param {Memory} memory */
export const bufferOf = (memory) => /** @type {GPUBuffer} */ (memory.buffer);

export class Programs {
	/** @type {Map<Variant, Map<string, Plan>>} By their buffers. */
	plans = new Map();
	/** @type {Map<Variant, Map<string, GPUComputePipeline>>} By which bindings are merged. */
	#pipelines = new Map();
	/** @type {{ texture: GPUTexture, word: Memory } | undefined} It stands for the error word where no binding is left. */
	report;
	#device;
	#batch;
	#backend;

	/**
	 * @param {GPUDevice} device
	 * @param {Batch} batch
	 * @param {Backend} backend
	 */
	constructor(device, batch, backend) {
		this.#device = device;
		this.#batch = batch;
		this.#backend = backend;
	}

	/**
	 * @param {string} name
	 * @param {Variant} variant
	 * @param {Args} args
	 * @param {number[]} grid
	 */
	launch(name, variant, args, grid) {
		let key = "";
		for (const { param } of variant.buffers)
			key += `${args[param].memory.id} ${args[param].offset} ${args[param].nbytes},`;
		const plans = within(this.plans, variant);
		const known = plans.get(key);
		if (known) return this.#dispatch(variant, known, args, grid);

		const slots = slotsOf(name, variant, args, this.#device.limits);
		const copied = slots.filter(({ isCopied }) => isCopied);
		const copies = new Map(copied.map((slot) => [slot, this.#backend.allocate(slot.end - slot.start)]));
		const plan = this.#batch.watching(name, () => this.#plan(variant, slots, copies));
		if (plans.size >= MAX_PLANS) plans.clear();
		if (!copies.size) plans.set(key, plan);
		for (const [{ span, start, end }, copy] of copies) {
			if (span.nbytes)
				this.#batch.encoder().copyBufferToBuffer(bufferOf(span.memory), start, bufferOf(copy), 0, end - start);
		}
		this.#dispatch(variant, plan, args, grid);
		for (const [{ binding, span, start, end }, copy] of copies) {
			if (span.nbytes && binding.type === "storage") {
				this.#batch.encoder().copyBufferToBuffer(bufferOf(copy), 0, bufferOf(span.memory), start, end - start);
			}
			this.#backend.release(copy);
		}
	}

	/**
	 * @param {Variant} variant
	 * @param {Plan} plan
	 * @param {Args} args
	 * @param {number[]} grid
	 */
	#dispatch({ buffers, uniforms }, { pipeline, groups, offsets }, args, grid) {
		const batch = this.#batch;
		const view = batch.scalars;
		const room = Math.ceil(Math.max(0, ...uniforms.map(({ size }) => size)) / ALIGNMENT) * ALIGNMENT;
		const first = batch.reserve(room * uniforms.length);
		/** @type {number[][]} */
		const starts = groups.map(() => []);
		for (const [param, value] of offsets) args[param] = value;
		for (const [k, { group, scalars }] of uniforms.entries()) {
			const start = first + k * room;
			starts[group].push(start);
			for (const [param, offset, stored] of scalars) {
				if (stored === "int32") view.setInt32(start + offset, args[param], true);
				else if (stored === "float32") view.setFloat32(start + offset, args[param], true);
				else view.setUint16(start + offset, toBits(args[param], stored), true);
			}
		}
		const pass = batch.pass();
		pass.setPipeline(pipeline);
		for (let k = 0; k < groups.length; k++) pass.setBindGroup(k, groups[k], starts[k]);
		pass.dispatchWorkgroups(grid[0], grid[1], grid[2]);
		const status = buffers.find(({ type }) => type === "texture");
		if (status) this.launch("its error word", COLLECT, [args[status.param]], [1, 1, 1]);
	}

	/**
	 * @param {Variant} variant
	 * @param {Slot[]} slots
	 * @param {Map<Slot, Memory>} copies
	 * @returns {Plan}
	 */
	#plan(variant, slots, copies) {
		const device = this.#device;
		/** @type {(GPUBindGroupLayoutEntry & GPUBindGroupEntry)[][]} */
		const groups = [];
		/** @type {(at: { group: number, binding: number }, resource: GPUBindingResource, layout: object) => void} */
		const add = ({ group, binding }, resource, layout) => {
			while (groups.length <= group) groups.push([]);
			groups[group].push({ binding, visibility: GPUShaderStage.COMPUTE, resource, ...layout });
		};
		for (const slot of slots.filter(({ host }) => !host)) {
			const { binding, span, start, end } = slot;
			const copy = copies.get(slot);
			if (binding.type === "texture") {
				add(binding, this.#texture(span.memory), { storageTexture: { format: "rgba32uint" } });
			} else {
				const size = span.nbytes ? end - start : copy?.size; // A binding cannot be empty.
				add(
					binding,
					{ buffer: bufferOf(copy ?? span.memory), offset: copy ? 0 : start, size },
					{ buffer: { type: binding.type } },
				);
			}
		}
		for (const uniform of variant.uniforms) {
			add(uniform, { buffer: this.#batch.arena, size: uniform.size }, { buffer: { hasDynamicOffset: true } });
		}
		if (variant === COLLECT) {
			add({ group: 0, binding: 1 }, this.#texture(slots[0].span.memory), { texture: { sampleType: "uint" } });
		}

		const pipelines = within(this.#pipelines, variant);
		const key = slots.map(({ host }) => host?.binding.param).join();
		// The automatic layout would drop the bindings that the code does not use.
		const pipeline =
			pipelines.get(key) ??
			device.createComputePipeline({
				layout: device.createPipelineLayout({
					bindGroupLayouts: groups.map((entries) => device.createBindGroupLayout({ entries })),
				}),
				compute: {
					module: device.createShaderModule({ code: merged(variant.code, slots) }),
					entryPoint: variant.entry,
				},
			});
		pipelines.set(key, pipeline);
		return {
			pipeline,
			groups: groups.map((entries, k) => device.createBindGroup({ layout: pipeline.getBindGroupLayout(k), entries })),
			offsets: variant.params.flatMap(({ role, of }, k) => {
				const slot = slots.find(({ binding }) => role === "offset" && binding.param === of);
				if (!slot?.span.nbytes) return [];
				return [[k, (slot.span.offset - (slot.host ?? slot).start) / itemsize(variant.params[of].dtype ?? "uint8")]];
			}),
		};
	}

	/** @param {Memory} word */
	#texture(word) {
		const usage = GPUTextureUsage.STORAGE_BINDING | GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
		this.report ??= {
			texture: this.#device.createTexture({ size: [WORD_ITEMS, 1], format: "rgba32uint", usage }),
			word,
		};
		return this.report.texture.createView();
	}
}

/**
 * @template T
 * @param {Map<Variant, Map<string, T>>} maps
 * @param {Variant} variant
 */
function within(maps, variant) {
	const map = maps.get(variant) ?? new Map();
	maps.set(variant, map);
	return /** @type {Map<string, T>} */ (map);
}
