// Rebuilds an untrusted SVG from allow-lists, so that it can only draw: no script, link, style sheet or request.
// What its style sheets say of those attributes is written on the elements.

const SVG = "http://www.w3.org/2000/svg";
const ELEMENTS = new Set(
  "svg g defs path circle ellipse rect line polyline polygon linearGradient radialGradient stop clipPath mask".split(
    " ",
  ),
);
const ATTRIBUTES = new Set(
  `id class viewBox preserveAspectRatio transform d points x y x1 y1 x2 y2 cx cy r rx ry fx fy width height href
  color fill fill-opacity fill-rule opacity display paint-order stroke stroke-width stroke-opacity stroke-linecap
  stroke-linejoin stroke-miterlimit stroke-dasharray stroke-dashoffset offset stop-color stop-opacity gradientUnits
  gradientTransform spreadMethod clip-path clip-rule clipPathUnits mask maskUnits maskContentUnits`.split(/\s+/),
);
const ANIMATED = '.head, .eye, .gaze, .brow, .mouth, .jaw, .sway, .glow, .pop, [class*="when-"], [class*="emotion-"]';
const LOST = "sheet, text, image, use, filter, pattern, a, switch";
const MOST_RULES = 2000;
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
 * Ids count for more than classes, and those for more than tags.
 * @param {string} selector
 */
function specificity(selector) {
  const count = (/** @type {RegExp} */ part) => selector.match(part)?.length ?? 0;
  return 1e4 * count(/#/g) + 100 * count(/[.[:]/g) + count(/(^|[\s>+~])[a-z]/gi);
}

/**
 * A sheet that is made this way fetches nothing, and styles nothing.
 * @param {Document} picture
 * @returns {Map<Element, string[][]>} the names and values for each element, weakest first
 */
function styles(picture) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync([...picture.querySelectorAll("sheet")].map((each) => each.textContent).join("\n"));
  const rules = [...sheet.cssRules]
    .filter((rule) => rule instanceof CSSStyleRule)
    .slice(0, MOST_RULES)
    .flatMap(({ selectorText, style }) => selectorText.split(/,(?![^(]*\))/).map((selector) => ({ selector, style })))
    .sort((a, b) => specificity(a.selector) - specificity(b.selector));
  const found = new Map();
  for (const { selector, style } of rules) {
    const declarations = [...style].map((name) => [name, style.getPropertyValue(name)]);
    for (const element of matching(picture, selector)) {
      found.set(element, [...(found.get(element) ?? []), ...declarations]);
    }
  }
  return found;
}

/**
 * @param {Document} picture
 * @param {string} selector
 */
function matching(picture, selector) {
  try {
    return picture.querySelectorAll(selector);
  } catch {
    return []; // it has a namespace prefix
  }
}

/**
 * @param {Element} source
 * @param {Map<Element, string[][]>} styled
 * @returns {SVGElement[]}
 */
function rebuild(source, styled) {
  if (source.namespaceURI !== SVG || !ELEMENTS.has(source.localName)) return [];
  const copy = document.createElementNS(SVG, source.localName);
  const attributes = [...source.attributes].map(({ localName, value }) => [localName, value]);
  // Drawing programs put colours in `style`, which the page's content security policy would ignore.
  const declarations = (source.getAttribute("style") ?? "").split(";").map((each) => each.split(":"));
  for (const [name, value = ""] of [...attributes, ...(styled.get(source) ?? []), ...declarations]) {
    if (allowed(name.trim(), value.trim())) copy.setAttribute(name.trim(), value.trim());
  }
  copy.append(...[...source.children].flatMap((child) => rebuild(child, styled)));
  return [copy];
}

/**
 * Null for a picture that has nothing to animate, and parts that would be lost. A browser shows that safely as an image.
 * @param {string} text
 */
export function safeSvg(text) {
  // Under its own name, a style sheet would be reported as a breach of the page's content security policy.
  const renamed = text.replace(/(<\/?(?:\w+:)?)style(?=[\s>/])/g, "$1sheet");
  const parsed = new DOMParser().parseFromString(renamed, "image/svg+xml");
  if (!parsed.querySelector(ANIMATED) && parsed.querySelector(LOST)) return null;
  const [svg] = parsed.querySelector("parsererror") ? [] : rebuild(parsed.documentElement, styles(parsed));
  if (!(svg instanceof SVGSVGElement)) throw new Error("Not an SVG picture");
  if (!svg.hasAttribute("viewBox")) {
    const [width, height] = ["width", "height"].map((side) => parseFloat(svg.getAttribute(side) ?? ""));
    if (width && height) svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }
  return svg;
}
