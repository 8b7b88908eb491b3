// Rebuilds an untrusted SVG from allow-lists, so that it can only draw: no script, link, style sheet or request.

const SVG = "http://www.w3.org/2000/svg";
const ELEMENTS = new Set(
  "svg g defs path circle ellipse rect line polyline polygon linearGradient radialGradient stop clipPath mask".split(
    " ",
  ),
);
const ATTRIBUTES = new Set(
  `id class viewBox preserveAspectRatio transform d points x y x1 y1 x2 y2 cx cy r rx ry fx fy width height href
  fill fill-opacity fill-rule opacity display paint-order stroke stroke-width stroke-opacity stroke-linecap
  stroke-linejoin stroke-miterlimit stroke-dasharray stroke-dashoffset offset stop-color stop-opacity gradientUnits
  gradientTransform spreadMethod clip-path clip-rule clipPathUnits mask maskUnits maskContentUnits`.split(/\s+/),
);
const LOCAL_REFERENCE = /^url\(["']?#[\w.-]+["']?\)$/;
const FUNCTIONS = /\b(rgba?|hsla?|matrix|translate|scale|rotate|skew[XY])\s*\(/g;

/**
 * @param {string} name
 * @param {string} value
 */
function allowed(name, value) {
  if (!ATTRIBUTES.has(name)) return false;
  if (name === "href") return value.startsWith("#");
  // A backslash could spell `url` in CSS escapes.
  return LOCAL_REFERENCE.test(value) || !/[(\\]/.test(value.replace(FUNCTIONS, ""));
}

/**
 * @param {Element} source
 * @returns {SVGElement[]}
 */
function rebuild(source) {
  if (source.namespaceURI !== SVG || !ELEMENTS.has(source.localName)) return [];
  const copy = document.createElementNS(SVG, source.localName);
  const attributes = [...source.attributes].map(({ localName, value }) => [localName, value]);
  // Drawing programs put colours in `style`, which the page's content security policy would ignore.
  const declarations = (source.getAttribute("style") ?? "").split(";").map((each) => each.split(":"));
  for (const [name, value = ""] of [...attributes, ...declarations]) {
    if (allowed(name.trim(), value.trim())) copy.setAttribute(name.trim(), value.trim());
  }
  copy.append(...[...source.children].flatMap(rebuild));
  return [copy];
}

/** @param {string} text */
export function safeSvg(text) {
  const parsed = new DOMParser().parseFromString(text, "image/svg+xml");
  const [svg] = parsed.querySelector("parsererror") ? [] : rebuild(parsed.documentElement);
  if (!(svg instanceof SVGSVGElement)) throw new Error("Not an SVG picture");
  if (!svg.hasAttribute("viewBox")) {
    const [width, height] = ["width", "height"].map((side) => parseFloat(svg.getAttribute(side) ?? ""));
    if (width && height) svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }
  return svg;
}
