// The WebGPU backend: its device, its pool, and copies.

/** @import { Args, Backend, Builds, Code, Memory, Span, Variant } from "./specs.js" */
import { Batch } from "./batch.js";
import { ALIGNMENT, wholeWords } from "./bindings.js";
import { error } from "./errors.js";
import { PATCH } from "./helpers.js";
import { bufferOf, Programs } from "./programs.js";
import { WORD_ITEMS } from "./reports.js";

const MAX_POOLED_BYTES = 2 ** 28;

/**
 * @param {Builds} builds
 * @param {GPUDevice} [theirs]
 * @returns {Promise<Backend>}
 */
export async function openWebGpu(builds, theirs) {
	if (theirs) return new WebGpu(theirs, (await builds.webgpu()).default, false);
	const adapter = await globalThis.navigator?.gpu?.requestAdapter({ powerPreference: "high-performance" });
	if (!adapter) {
		throw error(
			"DeviceUnavailable",
			"there is no WebGPU here. It needs a browser that has it, and https or localhost.",
		);
	}
	const { default: code } = await builds.webgpu();
	const limits = code.flatMap((each) => each.limits ?? []).map(([name]) => name);
	const device = await adapter.requestDevice({
		requiredFeatures: code.flatMap((each) => each.features ?? []).filter((name) => adapter.features.has(name)),
		requiredLimits: Object.fromEntries(
			[...limits, "maxBufferSize", "maxStorageBufferBindingSize"].map((name) => [name, Object(adapter.limits)[name]]),
		),
	});
	return new WebGpu(device, code, true);
}

class WebGpu {
	name = /** @type {const} */ ("webgpu");
	/** @type {Map<number, Memory[]>} By size. */
	#pool = new Map();
	#pooledBytes = 0;
	/** @type {Set<Memory>} */
	#all = new Set();
	#count = 0;
	/** @type {GPUDeviceLostInfo | undefined} */
	#lost;
	#isOurs;
	#batch;
	#programs;

	/**
	 * @param {GPUDevice} device
	 * @param {Code[]} code
	 * @param {boolean} isOurs
	 */
	constructor(device, code, isOurs) {
		const { description, vendor, architecture } = device.adapterInfo ?? {};
		this.description = description || [vendor, architecture].join(" ").trim() || "an unnamed adapter";
		this.gpuDevice = device;
		this.code = code;
		this.maxGrid = device.limits.maxComputeWorkgroupsPerDimension;
		this.#isOurs = isOurs;
		this.#batch = new Batch(device);
		this.#programs = new Programs(device, this.#batch, this);
		device.lost.then((info) => {
			this.#lost = info;
		});
	}

	/** @param {Code} code */
	obstacle({ obstacle, features, limits }) {
		if (obstacle) return obstacle;
		const feature = features.find((name) => !this.gpuDevice.features.has(name));
		if (feature) return `it needs the feature ${feature}, which this device lacks`;
		const [name, count, what] = limits.find(([name, count]) => Number(this.gpuDevice.limits[name]) < count) ?? [];
		return name && `it needs ${count} ${what}, and this device's ${name} is ${this.gpuDevice.limits[name]}`;
	}

	/**
	 * Sizes come in four classes to each doubling.
	 * @param {number} nbytes
	 */
	allocate(nbytes) {
		const most = this.gpuDevice.limits.maxBufferSize;
		if (nbytes > most)
			throw error("LimitError", `cannot allocate ${nbytes} bytes: a buffer holds at most ${most} here.`);
		const step = Math.max(2 ** (Math.ceil(Math.log2(nbytes)) - 3), ALIGNMENT);
		const size = Math.min(Math.ceil((nbytes || 1) / step) * step, most);
		for (const pooled = this.#pool.get(size); pooled?.length; ) {
			const [memory] = pooled.splice(-1);
			this.#pooledBytes -= size;
			if (!memory.failed) return memory;
		}
		const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, VERTEX, INDEX, INDIRECT } = GPUBufferUsage;
		const usage = STORAGE | UNIFORM | COPY_SRC | COPY_DST | VERTEX | INDEX | INDIRECT;
		/** @type {Memory} */
		const memory = { id: this.#count++, size };
		memory.buffer = this.#batch.watching(`${size} bytes`, () => this.gpuDevice.createBuffer({ size, usage }), memory);
		this.#all.add(memory);
		return memory;
	}

	/**
	 * Work on it may still be queued, which is safe, as all is in one order.
	 * @param {Memory} memory
	 */
	release(memory) {
		if (this.#pooledBytes + memory.size > MAX_POOLED_BYTES) {
			this.flush();
			this.#programs.plans.clear();
			for (const each of [memory, ...[...this.#pool.values()].flat()]) {
				bufferOf(each).destroy();
				this.#all.delete(each);
			}
			this.#pool.clear();
			this.#pooledBytes = 0;
			return;
		}
		const sized = this.#pool.get(memory.size) ?? [];
		this.#pool.set(memory.size, sized);
		sized.push(memory);
		this.#pooledBytes += memory.size;
	}

	/**
	 * @param {Span} span
	 * @param {Uint8Array} bytes
	 */
	write({ memory, offset, nbytes }, bytes) {
		const first = Math.min(wholeWords(offset) - offset, nbytes);
		const last = nbytes - ((nbytes - first) % 4);
		if (first < last) {
			this.flush(); // Or the write would overtake the batch.
			this.gpuDevice.queue.writeBuffer(
				bufferOf(memory),
				offset + first,
				/** @type {any} */ (bytes),
				first,
				last - first,
			);
		}
		this.#patch(memory, offset, bytes.subarray(0, first));
		this.#patch(memory, offset + last, bytes.subarray(last));
	}

	/**
	 * @param {Memory} memory
	 * @param {number} offset
	 * @param {Uint8Array} bytes Within one word.
	 */
	#patch(memory, offset, bytes) {
		if (!bytes.length) return;
		const [mask, bits] = [bytes.map(() => 255), bytes].map((each) =>
			each.reduce((word, byte, k) => word | (byte << (8 * ((offset % 4) + k))), 0),
		);
		this.launch(
			"a write",
			PATCH,
			[{ memory, offset, nbytes: bytes.length }, (offset % ALIGNMENT) >> 2, mask, bits],
			[1, 1, 1],
		);
	}

	/** @param {Span} span */
	zero(span) {
		const { memory, offset, nbytes } = span;
		if (offset % 4 || nbytes % 4) return this.write(span, new Uint8Array(nbytes));
		const { report } = this.#programs;
		if (memory === report?.word) {
			this.flush();
			this.gpuDevice.queue.writeTexture(report, new Uint32Array(4 * WORD_ITEMS), {}, [WORD_ITEMS, 1]);
		}
		if (nbytes) this.#batch.encoder().clearBuffer(bufferOf(memory), offset, nbytes);
	}

	/** @param {Span[]} spans */
	async read(spans) {
		const sizes = spans.map(({ offset, nbytes }) => wholeWords((offset % 4) + nbytes));
		const starts = sizes.map((_, k) => sizes.slice(0, k).reduce((a, b) => a + b, 0));
		const size = sizes.reduce((a, b) => a + b, 0);
		const staging = this.gpuDevice.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
		for (const [k, { memory, offset }] of spans.entries()) {
			this.#batch.encoder().copyBufferToBuffer(bufferOf(memory), offset - (offset % 4), staging, starts[k], sizes[k]);
		}
		this.flush();
		try {
			await (size ? staging.mapAsync(GPUMapMode.READ) : this.gpuDevice.queue.onSubmittedWorkDone());
			await this.#batch.checked();
			this.check();
			const all = size ? staging.getMappedRange() : new ArrayBuffer(0);
			return spans.map(({ offset, nbytes }, k) =>
				all.slice(starts[k] + (offset % 4), starts[k] + (offset % 4) + nbytes),
			);
		} catch (cause) {
			// A map fails a moment before the device is known to be lost.
			await Promise.race([this.gpuDevice.lost, new Promise((resolve) => setTimeout(resolve, 50))]);
			this.check();
			throw cause;
		} finally {
			staging.destroy();
		}
	}

	/**
	 * @param {string} name
	 * @param {Variant} variant
	 * @param {Args} args
	 * @param {number[]} grid
	 */
	launch(name, variant, args, grid) {
		const { aliased, buffers } = variant;
		const isShared = aliased && new Set(buffers.map(({ param }) => args[param].memory)).size < buffers.length;
		this.#programs.launch(name, isShared ? aliased : variant, args, grid);
	}

	flush() {
		this.#batch.flush();
	}

	check() {
		if (this.#lost) {
			const why = this.#lost.message || this.#lost.reason;
			throw error("DeviceLost", `the WebGPU device is lost, and its buffers with it (${why}). Call open() again.`);
		}
	}

	close() {
		this.flush();
		for (const memory of this.#all) bufferOf(memory).destroy();
		this.#batch.arena.destroy();
		if (this.#isOurs) this.gpuDevice.destroy();
	}
}
