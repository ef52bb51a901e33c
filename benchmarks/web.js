// The page's side of web.py.

const LAUNCHES = 2000;
const SAXPY = `
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> a: f32;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < 32) { y[id.x] = a * x[id.x] + y[id.x]; }
}`;

/** The least seconds of each side, in turns. */
async function bestOf(...sides) {
	const times = sides.map(() => Infinity);
	for (let round = 0; round < 8; round++) {
		for (const [k, side] of sides.entries()) {
			const start = performance.now();
			await side();
			times[k] = Math.min(times[k], (performance.now() - start) / 1000);
		}
	}
	return times;
}

function byHand(device, x, y) {
	const scalars = new Float32Array(64 * LAUNCHES);
	const uniform = device.createBuffer({
		size: scalars.byteLength,
		usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
	});
	const entries = [
		[{ type: "read-only-storage" }, { buffer: x }],
		[{ type: "storage" }, { buffer: y }],
		[{ hasDynamicOffset: true }, { buffer: uniform, size: 4 }],
	].map(([buffer, resource], binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer, resource }));
	const layout = device.createBindGroupLayout({ entries });
	const group = device.createBindGroup({ layout, entries });
	const pipeline = device.createComputePipeline({
		layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
		compute: { module: device.createShaderModule({ code: SAXPY }) },
	});
	return () => {
		const encoder = device.createCommandEncoder();
		const pass = encoder.beginComputePass();
		pass.setPipeline(pipeline);
		for (let k = 0; k < LAUNCHES; k++) {
			scalars[64 * k] = k % 2;
			pass.setBindGroup(0, group, [256 * k]);
			pass.dispatchWorkgroups(1);
		}
		pass.end();
		device.queue.writeBuffer(uniform, 0, scalars);
		device.queue.submit([encoder.finish()]);
		return device.queue.onSubmittedWorkDone();
	};
}

export async function launches() {
	const dev = await (await import("/launch/index.js")).open("webgpu");
	const [x, ours, theirs] = [dev.upload(new Float32Array(32).fill(1)), dev.alloc(32), dev.alloc(32)];
	const exported = () => {
		for (let k = 0; k < LAUNCHES; k++) dev.kernels.saxpy(k % 2, x, ours, { threads: 32 });
		return dev.sync();
	};
	const times = await bestOf(exported, byHand(dev.gpuDevice, x.gpuBuffer, theirs.gpuBuffer));
	for (const y of [ours, theirs])
		if ((await y.read()).some((sum) => sum !== 4 * LAUNCHES)) throw new Error("wrong sums");
	dev.close();
	return times.map((seconds) => seconds / LAUNCHES);
}

/** The seconds of a launch, and the first result. */
export async function onWasm(folder, name, described, threads) {
	const dev = await (await import(`/${folder}/index.js`)).open("wasm", { threads: 1 });
	const uploaded = async ([dtype, shape], k) => {
		const { constructor: Typed } = await dev.alloc(0, dtype).read();
		return dev.upload(new Typed(await (await fetch(`/${folder}/${k}`)).arrayBuffer()), dtype).reshape(shape);
	};
	const args = await Promise.all(described.map((each, k) => (Array.isArray(each) ? uploaded(each, k) : each)));
	dev.kernels[name](...args, { threads });
	const first = new Uint8Array((await args.at(-1).read()).buffer).toBase64();
	// The page's clock is coarse, so a time is of four.
	const [seconds] = await bestOf(() => {
		for (let k = 0; k < 4; k++) dev.kernels[name](...args, { threads });
		return dev.sync();
	});
	dev.close();
	return [seconds / 4, first];
}
