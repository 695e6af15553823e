// SPDX-License-Identifier: GPL-2.0
// Zoom, search and tooltips for a flame graph. flame.c describes the tree that
// this reads. Names reach the page only as textContent.
"use strict";

const svg = document.querySelector("svg");
const tree = document.getElementById("tree");
const picture = document.getElementById("boxes");
const {margin, top: firstRow, row, character, narrowest} = Object.fromEntries(
	Object.entries(tree.dataset).map(([key, value]) => [key, +value]));
const MATCH = "#e6e";

const labels = [];
const boxes = [];
let zoomed;

function readTree() {
	const path = [];

	for (const line of tree.textContent.split("\n").slice(0, -1)) {
		const [depth, start, weight, label, colour, kind, ...text] =
			line.split(" ");
		const box = {depth: +depth, start: +start, weight: +weight,
			     caller: path[depth - 1]};

		if (colour)
			labels[label] = {colour, kind, text: text.join(" ")};
		box.label = labels[label];
		path[depth] = box;
		boxes.push(box);
	}
}

function set(element, attributes) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	return element;
}

function add(parent, name, attributes, text = "") {
	const element = document.createElementNS(svg.namespaceURI, name);

	element.textContent = text;
	return parent.appendChild(set(element, attributes));
}

function amount(weight) {
	const share = 100 * weight / (boxes[0].weight || 1);

	return `${weight.toLocaleString("en")} ${tree.dataset.unit}, ` +
	       `${share.toFixed(2)}%`;
}

function describe(box) {
	const kind = box.label.kind == "process" ? "" : `${box.label.kind}, `;

	return `${box.label.text} (${kind}${amount(box.weight)})`;
}

function drawBox(box, x, width) {
	const {text, colour, matches} = box.label;
	const group = add(picture, "g", {cursor: "pointer"});
	const room = Math.floor((width - 6) / character);
	const y = firstRow + box.depth * row;

	if (box.depth < zoomed.depth)
		set(group, {opacity: 0.55});
	add(group, "title", {}, describe(box));
	add(group, "rect", {x, y, width, height: row - 1,
			    fill: matches ? MATCH : colour});
	if (room > 2)
		add(group, "text", {x: x + 3, y: y + row - 5},
		    text.length <= room ? text : text.slice(0, room - 1) + "\u2026");
	group.onclick = () => zoom(box);
	group.onmouseenter = () => details.textContent = describe(box);
	group.onmouseleave = () => details.textContent = hint;
}

function draw() {
	// This leaves room for a scroll bar.
	const width = Math.max(window.innerWidth - 16, 600);
	const inner = width - 2 * margin, scale = inner / zoomed.weight;
	let deepest = zoomed.depth;

	picture.replaceChildren();
	for (let box = zoomed; box; box = box.caller)
		drawBox(box, margin, inner);
	for (let i = boxes.indexOf(zoomed) + 1;
	     i < boxes.length && boxes[i].depth > zoomed.depth; i++) {
		const box = boxes[i];

		if (box.weight * scale < narrowest)
			continue;
		drawBox(box, margin + (box.start - zoomed.start) * scale,
			box.weight * scale);
		deepest = Math.max(deepest, box.depth);
	}
	set(svg, {width, height: firstRow + (deepest + 1) * row + margin});
	set(searchBox, {x: width - margin - 240});
	set(matched, {x: width - margin - 248});
}

function zoom(box) {
	zoomed = box;
	draw();
}

// Text that is no regular expression, such as "operator[", is taken as it is.
function matcher(text) {
	try {
		const pattern = new RegExp(text, /[A-Z]/.test(text) ? "" : "i");

		return name => name.includes(text) || pattern.test(name);
	} catch {
		return name => name.includes(text);
	}
}

function search() {
	const test = matcher(input.value);
	let weight = 0, counted = 0;

	labels.forEach(label => label.matches = input.value && test(label.text));
	labels[1].matches = false;
	// A match within a match has been counted already.
	for (const box of boxes) {
		if (box.label.matches && box.start >= counted) {
			weight += box.weight;
			counted = box.start + box.weight;
		}
	}
	matched.textContent = input.value && `Matched: ${amount(weight)}`;
	draw();
}

const hint = "Click a frame to zoom. Press / to search, and Escape to reset.";
const details = add(svg, "text", {id: "details", x: margin, y: firstRow - 9},
		    hint);
const matched = add(svg, "text", {id: "matched", y: 42, "text-anchor": "end"});
const searchBox = add(svg, "foreignObject", {y: 26, width: 240, height: 26});
const input = searchBox.appendChild(set(
	document.createElementNS("http://www.w3.org/1999/xhtml", "input"),
	{id: "search", type: "search", placeholder: "Search, or a regular expression",
	 style: "width: 100%; box-sizing: border-box"}));

input.oninput = search;
window.onresize = draw;
window.onkeydown = event => {
	if (event.key == "Escape") {
		input.value = "";
		zoomed = boxes[0];
		search();
	} else if (event.target != input &&
		   (event.key == "/" ||
		    (event.key == "f" && (event.ctrlKey || event.metaKey)))) {
		event.preventDefault();
		input.focus();
	}
};
svg.removeAttribute("viewBox");
readTree();
zoom(boxes[0]);
