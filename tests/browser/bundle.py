"""Scripts joined into one by esbuild."""

import shutil
import subprocess
from functools import cache

from tests.browser.chromium import NODE_MODULES

ROOT = NODE_MODULES.parent
# A module must still find the files that lie beside it, and what is imported on demand must stay so.
BUILD = """
const {readFileSync} = require("node:fs"), {join, relative} = require("node:path");
const address = (path) => "/static/" + relative("web_client", path).replaceAll("\\\\", "/");
function setup(build) {
  build.onLoad({filter: /web_client.*[.]js$/}, ({path}) => ({
    contents: readFileSync(path, "utf8").replaceAll("import.meta.url", `new URL("${address(path)}", location)`),
  }));
  build.onResolve({filter: /^[.]/}, ({kind, importer, path, resolveDir}) =>
    kind === "dynamic-import" && !importer.includes("node_modules")
      ? {path: address(join(resolveDir, path)), external: true}
      : null);
}
require("esbuild")
  .build({entryPoints: [process.argv[1]], bundle: true, format: "esm", write: false, plugins: [{name: "page", setup}]})
  .then(({outputFiles}) => process.stdout.write(outputFiles[0].contents));
"""


def can_bundle():
    return bool(shutil.which("node")) and (NODE_MODULES / "esbuild").exists()


@cache
def bundle(source):
    command = [shutil.which("node"), "--input-type=commonjs", "--eval", BUILD, source]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


async def serve_bundled(context):
    """Fetching the page's hundred modules one by one is half the cost of most tests."""
    if can_bundle():
        script = bundle(ROOT / "web_client" / "js" / "main.js")
        await context.route("**/js/main.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))
