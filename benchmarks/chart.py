"""A stacked bar chart of milliseconds, as SVG."""

from html import escape

COLOURS = ("#b8c2cc", "#3b7dd8", "#e8a33d", "#3aa17e", "#c96a8d", "#7d6bb5")
LEFT, WIDTH, ROW = 120, 520, 44


def stacked_bars(bars: dict[str, dict[str, float]]) -> str:
    """Parts have their colours by name, in the order of the first bar."""
    colours = dict(zip(next(iter(bars.values())), COLOURS, strict=False))
    scale, height = WIDTH / max(sum(parts.values()) for parts in bars.values()), ROW * len(bars) + 56
    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    for row, (label, parts) in enumerate(bars.items()):
        x, y = LEFT, 14 + ROW * row
        shapes.append(f'<text x="{x - 10}" y="{y + 20}" text-anchor="end">{escape(label)}</text>')
        for name, value in parts.items():
            width = max(0, value) * scale
            shapes.append(f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="30" fill="{colours[name]}"/>')
            x += width
        shapes.append(f'<text x="{x + 8:.1f}" y="{y + 20}">{sum(parts.values()):.0f} ms</text>')
    for column, (name, colour) in enumerate(colours.items()):
        x, y = LEFT + 100 * column, height - 28
        shapes.append(f'<rect x="{x}" y="{y}" width="12" height="12" fill="{colour}"/>')
        shapes.append(f'<text x="{x + 17}" y="{y + 11}">{escape(name)}</text>')
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 730 {height}" font-family="sans-serif" font-size="13"'
    return f"<svg {frame}>\n" + "\n".join(shapes) + "\n</svg>\n"
