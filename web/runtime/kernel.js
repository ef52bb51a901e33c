// A call of a kernel: the checks of its arguments, and the launches that it comes to.

/** @import { Device } from "./device.js" */
/** @import { Args, Code, Kernel, Param, Tree, Variant } from "./specs.js" */
import { Buffer, product } from "./buffer.js";
import { scalar } from "./dtypes.js";
import { error, shown, tuple } from "./errors.js";

const MAX_PARTS = 2 ** 16;

/**
 * @param {Device} device
 * @param {Kernel} kernel
 * @param {Code} code
 */
export function launcher(device, kernel, code) {
	const { name, args, params } = kernel;
	const obstacle = device.backend.obstacle(code);
	const places = params.map((param) => `${name}: argument '${param.name}'`);
	const warned = new Set();

	/**
	 * @param {Args} values
	 * @param {Tree} tree
	 * @param {any} value
	 * @param {string} label
	 */
	function take(values, tree, value, label) {
		if (typeof tree === "number") {
			const { kind, dtype = "int32" } = params[tree];
			values[tree] =
				kind === "buffer" ? buffer(device, params[tree], value, places[tree]) : scalar(value, dtype, places[tree]);
			return;
		}
		const steps = tree.map(([step]) => step);
		const isNamed = typeof steps[0] === "string";
		const byName = isNamed && Object(value) === value && !Array.isArray(value) && steps.every((step) => step in value);
		if (!byName && (typeof value !== "object" || value?.length !== steps.length)) {
			const wanted = isNamed
				? `have ${steps.filter((step) => !(step in Object(value))).join(", ")}`
				: `be a sequence of ${steps.length}`;
			throw error("ArgumentTypeError", `${name}: argument '${label}' must ${wanted}, not ${shown(value)}.`);
		}
		for (const [k, [step, inner]] of tree.entries()) {
			take(values, inner, value[byName ? step : k], isNamed ? `${label}.${step}` : `${label}[${k}]`);
		}
	}

	return (/** @type {any[]} */ ...given) => {
		device.check();
		if (obstacle) throw error("NotSupported", `${name} cannot run on ${device.name}: ${obstacle}.`);
		if (given.length !== args.length + 1 && (given.length !== args.length || kernel.needsGrid)) {
			const wanted = [...args.map(([label]) => label), "{ threads }"].join(", ");
			throw error("ArgumentTypeError", `${name} takes ${args.length + 1} arguments (${wanted}), not ${given.length}.`);
		}
		/** @type {Args} */
		const values = [];
		for (let k = 0; k < args.length; k++) take(values, args[k][1], given[k], args[k][0]);
		const threads = threadsOf(kernel, given[args.length] ?? {});
		const holds = (/** @type {number[]} */ [k, least, greatest]) => {
			const size = params[k].role ? values[params[k].of].shape[params[k].axis] : values[k];
			return least <= size && size <= greatest;
		};
		const variant = code.variants.find(
			({ most, when }) => !most?.some((count, axis) => threads[axis] > count) && when.every(holds),
		);
		if (!variant || threads.includes(0)) return;
		for (const [axis, text] of variant.warnings ?? []) {
			if (threads[axis] % kernel.block[axis] && !warned.has(axis)) {
				warned.add(axis);
				console.warn(text);
			}
		}
		launch(device, kernel, variant, values, threads);
	};
}

/**
 * @param {Device} device
 * @param {Param} param
 * @param {unknown} value
 * @param {string} where
 */
function buffer(device, { dtype, ndim, item, minBytes = 0, stride }, value, where) {
	if (!(value instanceof Buffer)) {
		throw error(
			"ArgumentTypeError",
			`${where} must be a buffer from this dev.upload() or dev.alloc(), not ${shown(value)}.`,
		);
	}
	if (value.live(where) !== device) throw error("ArgumentError", `${where} is on another device than the call.`);
	const { shape, nbytes } = value;
	if (dtype && value.dtype !== dtype) {
		const advice = `Make or upload it with the dtype "${dtype}".`;
		throw error("ArgumentTypeError", `${where} must be a buffer of ${dtype}, not of ${value.dtype}. ${advice}`);
	}
	if (
		ndim !== undefined &&
		(shape.length !== ndim || item?.some((extent, k) => shape.at(k - item.length) !== extent))
	) {
		const wanted = item
			? `the shape ${tuple([..."nmlkj".slice(0, ndim - item.length), ...item])}, not`
			: `${ndim} axes, not the shape`;
		throw error("ArgumentTypeError", `${where} must have ${wanted} ${tuple(shape)}. Use .reshape().`);
	}
	if (nbytes < minBytes) {
		throw error("ArgumentError", `${where} has ${nbytes} bytes, and the code needs ${minBytes} or more.`);
	}
	if (stride && nbytes > stride[0]) {
		const rows = shape.slice(1).map((_, axis) => (product(shape.slice(axis + 1)) * nbytes) / value.size);
		if (!rows.includes(stride[1]) && (rows.includes(stride[0]) || (nbytes % stride[1] && !(nbytes % stride[0])))) {
			throw error("ArgumentError", `${where} has items of ${stride[0]} bytes. Pad each to WGSL's ${stride[1]}.`);
		}
	}
	if (nbytes >= 2 ** 31) throw error("LimitError", `${where} has 2 GiB or more. Pass it in slices.`);
	return value;
}

/**
 * Along three axes.
 * @param {Kernel} kernel
 * @param {{ threads?: any, grid?: any }} size
 */
function threadsOf({ name, block, needsGrid }, size) {
	const keys = Object.keys(size).filter((key) => Object(size)[key] !== undefined);
	const [what = "grid"] = keys;
	if (keys.length > 1 || (what !== "threads" && what !== "grid") || (needsGrid && !keys.length)) {
		throw error("ArgumentTypeError", `${name}: say how much to run, with only { threads: n } or { grid: blocks }.`);
	}
	const given = keys.length ? size[what] : 1;
	const counts = given?.map ? given : [given];
	if (counts.length < 1 || counts.length > 3) {
		throw error("ArgumentError", `${name}: ${what} must have 1 to 3 extents, not ${counts.length}.`);
	}
	return block.map((each, axis) => {
		const count = axis < counts.length ? counts[axis] : 1;
		if (!Number.isInteger(count)) {
			throw error("ArgumentTypeError", `${name}: ${what} takes integers, not ${shown(count)}.`);
		}
		if (count < 0) throw error("ArgumentError", `${name}: ${what} cannot be negative, and is ${count}.`);
		const threads = what === "grid" ? count * each : count;
		if (threads > 2 ** 31 - 1024) {
			throw error("LimitError", `${name}: ${threads} threads are too many for one axis. Use a second, or a loop.`);
		}
		return threads;
	});
}

/**
 * A grid past the device's limit runs in parts, each told its first block.
 * @param {Device} device
 * @param {Kernel} kernel
 * @param {Variant} variant
 * @param {Args} values
 * @param {number[]} asked
 */
function launch(device, { name, site }, variant, values, asked) {
	const { params, generated } = variant;
	const { maxGrid } = device.backend;
	const threads = variant.axes.map((axis) => asked[axis]);
	const grid = threads.map((count, axis) => Math.ceil(count / variant.block[axis]));
	const sent = [...grid];
	if (params.some(({ role }) => role === "last_block")) {
		if (grid[2] > 1) throw error("ArgumentError", `${name}: TVM's shaders keep the grid's z for themselves.`);
		for (; sent[0] > maxGrid; sent[2] *= 2) sent[0] = Math.ceil(sent[0] / 2);
	}
	if (sent.reduce((parts, count) => parts * Math.ceil(count / maxGrid), 1) > (generated ? MAX_PARTS : 1)) {
		throw error(
			"LimitError",
			`${name}: the grid ${tuple(grid)} is too large. One launch has ${maxGrid} blocks an axis.`,
		);
	}
	const base = [0, 0, 0];

	/** @param {Param} param */
	function hidden({ role, of, axis }) {
		switch (role) {
			case "shape":
				return values[of].shape[axis];
			case "threads":
				return threads[axis];
			case "grid":
				return grid[axis];
			case "base":
				return base[axis];
			case "last_block":
				return grid[0] - 1;
			case "site":
				return site;
			case "status":
			case "log":
				return device.report(role);
		}
		return 0; // An offset, which a backend sets if it binds more than the buffer.
	}

	for (base[2] = 0; base[2] < sent[2]; base[2] += maxGrid) {
		for (base[1] = 0; base[1] < sent[1]; base[1] += maxGrid) {
			for (base[0] = 0; base[0] < sent[0]; base[0] += maxGrid) {
				const args = params.map((param, k) => (param.role ? hidden(param) : values[k]));
				device.backend.launch(
					name,
					variant,
					args,
					sent.map((count, axis) => Math.min(count - base[axis], maxGrid)),
				);
			}
		}
	}
}
