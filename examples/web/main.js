import { open } from "./build/index.js";

const [COLUMNS, ROWS, SCALE] = [160, 90, 4]; // The flow's grid, and the pixels along a cell.
const [WIDTH, HEIGHT] = [COLUMNS * SCALE, ROWS * SCALE];
const $ = (id) => document.getElementById(id);
const [tank, controls] = [$("tank"), $("controls").elements];
const hand = { place: [COLUMNS / 2, ROWS / 2], last: [COLUMNS / 2, ROWS / 2] };
let [paused, fresh] = [false, true];

/** The simulation. `step` and `reset` only launch kernels, and are the same for both devices. */
function fluid(dev) {
	const k = dev.kernels;
	const [cells, points] = [{ threads: [COLUMNS, ROWS] }, { threads: [WIDTH, HEIGHT] }];
	const [flow, moved] = [0, 1].map(() => dev.alloc([ROWS, COLUMNS, 2]));
	const [curl, outflow, pressure, better] = [0, 1, 2, 3].map(() => dev.alloc([ROWS, COLUMNS]));
	let [dye, spare] = [0, 1].map(() => dev.alloc([HEIGHT, WIDTH, 3]));
	const pixels = dev.alloc([HEIGHT, WIDTH], "uint32");
	let time = 0;

	function splash(brush) {
		k.stir(flow, brush, cells);
		const side = 2 * brush.radius * SCALE + 1;
		k.pour(dye, brush, SCALE, { threads: [side, side] });
	}

	/** A jet circles the middle, and sways as it points inwards. */
	function jet(turn, radius) {
		const angle = 2 * Math.PI * turn + 0.5 + 0.25 * time;
		const aim = angle + 0.7 * Math.sin(1.7 * time + 9 * turn);
		const place = [COLUMNS * (0.5 + 0.38 * Math.cos(angle)), ROWS * (0.5 + 0.36 * Math.sin(angle))];
		splash({ place, velocity: [-130 * Math.cos(aim), -100 * Math.sin(aim)], radius, hue: turn + 0.03 * time });
	}

	function reset() {
		for (const buffer of [flow, pressure, dye]) buffer.zero();
		time = 0;
		for (let i = 0; i < 8; i++) jet(i / 8, 14);
		k.paint(dye, pixels, points);
	}

	function step(dt) {
		time += dt;
		const jets = controls.jets.valueAsNumber;
		for (let i = 0; i < jets; i++) jet(i / jets, 4);
		const velocity = hand.place.map((now, axis) => (now - hand.last[axis]) / dt);
		if (velocity.some(Boolean)) splash({ place: hand.place, velocity, radius: 6, hue: 0.2 * time });

		k.find_curl(flow, curl, cells);
		k.move_flow(flow, curl, moved, controls.swirl.valueAsNumber, dt, cells);
		k.find_outflow(moved, outflow, cells);
		for (let i = 0; i < 10; i++) {
			k.relax(pressure, outflow, better, cells);
			k.relax(better, outflow, pressure, cells);
		}
		k.project(moved, pressure, flow, cells);
		k.move_dye(dye, flow, spare, SCALE, controls.fade.valueAsNumber, dt, points);
		[dye, spare] = [spare, dye];
		k.paint(dye, pixels, points);
	}

	return { pixels, reset, step };
}

/** On WebGPU, a fragment shader reads the kernels' own buffer. */
function gpuScreen(canvas, dev, pixels) {
	const [device, context, format] = [
		dev.gpuDevice,
		canvas.getContext("webgpu"),
		navigator.gpu.getPreferredCanvasFormat(),
	];
	context.configure({ device, format });
	const module = device.createShaderModule({
		code: `
			@group(0) @binding(0) var<storage> pixels: array<u32>;
			@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
				return vec4f(array(vec2f(-1, -1), vec2f(3, -1), vec2f(-1, 3))[i], 0, 1);
			}
			@fragment fn color(@builtin(position) place: vec4f) -> @location(0) vec4f {
				return unpack4x8unorm(pixels[u32(place.y) * ${WIDTH} + u32(place.x)]);
			}`,
	});
	const fragment = { module, targets: [{ format }] };
	const pipeline = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment });
	const resource = { buffer: pixels.gpuBuffer, offset: pixels.offset, size: pixels.nbytes };
	const group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries: [{ binding: 0, resource }] });
	return async () => {
		const [encoder, view] = [device.createCommandEncoder(), context.getCurrentTexture().createView()];
		const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
		pass.setPipeline(pipeline);
		pass.setBindGroup(0, group);
		pass.draw(3);
		pass.end();
		dev.flush(); // The kernels go first.
		device.queue.submit([encoder.finish()]);
		await dev.sync(); // Reports a failed check, and keeps frames from piling up on a slow GPU.
	};
}

/** On wasm, the pixels are read. */
function wasmScreen(canvas, _dev, pixels) {
	const context = canvas.getContext("2d");
	return async () => {
		const { buffer } = await pixels.read();
		context.putImageData(new ImageData(new Uint8ClampedArray(buffer), WIDTH), 0, 0);
	};
}

/** Runs frames on a device until another is chosen. */
async function run(choice) {
	const dev = await open(choice || undefined);
	try {
		// A canvas keeps its first kind of context, so each device gets a new one.
		const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
		const { pixels, reset, step } = fluid(dev);
		const draw = (dev.name === "webgpu" ? gpuScreen : wasmScreen)(canvas, dev, pixels);
		tank.replaceChildren(canvas);
		$("name").textContent = dev.name;
		$("description").textContent = `(${dev.description})`;
		fresh = true;
		let last = await new Promise(requestAnimationFrame);
		let [since, frames] = [last, 0];
		while (controls.device.value === choice) {
			const now = await new Promise(requestAnimationFrame);
			if (fresh || !paused) {
				if (fresh) reset();
				else step(Math.min(Math.max(now - last, 1), 40) / 1000);
				[fresh, hand.last] = [false, hand.place];
				await draw();
				frames++;
			}
			last = now;
			if (now - since > 500) {
				$("rate").textContent = Math.round((1000 * frames) / (now - since));
				[since, frames] = [now, 0];
			}
		}
	} finally {
		dev.close();
	}
}

function point(event) {
	const box = tank.getBoundingClientRect();
	return [((event.clientX - box.left) / box.width) * COLUMNS, ((event.clientY - box.top) / box.height) * ROWS];
}

tank.onpointerdown = (event) => {
	if (!event.isPrimary) return;
	tank.setPointerCapture(event.pointerId);
	hand.place = hand.last = point(event);
};
tank.onpointermove = (event) => {
	if (event.isPrimary && tank.hasPointerCapture(event.pointerId)) hand.place = point(event);
};
tank.onkeydown = (event) => {
	const move = { ArrowLeft: [-4, 0], ArrowRight: [4, 0], ArrowUp: [0, -4], ArrowDown: [0, 4] }[event.key];
	if (!move) return;
	event.preventDefault();
	hand.place = [COLUMNS, ROWS].map((end, axis) => Math.min(Math.max(hand.place[axis] + move[axis], 0), end));
};
$("pause").onclick = () => {
	paused = !paused;
	hand.last = hand.place;
	$("pause").textContent = paused ? "Play" : "Pause";
};
$("restart").onclick = () => {
	fresh = true;
};

controls.device.value = new URLSearchParams(location.search).get("device") ?? "";
for (;;) {
	const choice = controls.device.value;
	$("error").textContent = "";
	await run(choice).catch(async (error) => {
		$("error").textContent = `${error.name}: ${error.message}`;
		$("name").textContent = "Stopped";
		[$("description").textContent, $("rate").textContent] = ["", 0];
		fresh = false; // Reset, or another device, tries again.
		while (controls.device.value === choice && !fresh) await new Promise(requestAnimationFrame);
	});
}
