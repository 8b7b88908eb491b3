"""A VRM model made of boxes, in either version. Each part has a colour of its own, so a test can find it on screen."""

import json
import struct

import numpy as np

from voice_agent.persona.cards.images import as_png

MOUTH, EYES, ARMS, CHEEKS, BODY = (255, 0, 0), (0, 0, 255), (0, 255, 0), (255, 0, 255), (255, 255, 0)
SKIN = (0x5B, 0x6B, 0x80)  # the head's texture, which is the panel that stands in for a missing portrait
# Each bone's parent and offset in metres, in a T-pose that faces +Z as in VRM 1.0.
BONES = {"hips": (None, (0, 0.9, 0)), "spine": ("hips", (0, 0.1, 0)), "head": ("spine", (0, 0.4, 0))}
for side, x in (("left", 1), ("right", -1)):
    BONES |= {
        f"{side}UpperArm": ("spine", (0.17 * x, 0.33, 0)),
        f"{side}LowerArm": (f"{side}UpperArm", (0.25 * x, 0, 0)),
        f"{side}Hand": (f"{side}LowerArm", (0.25 * x, 0, 0)),
        f"{side}UpperLeg": ("hips", (0.08 * x, 0, 0)),
        f"{side}LowerLeg": (f"{side}UpperLeg", (0, -0.4, 0)),
        f"{side}Foot": (f"{side}LowerLeg", (0, -0.4, 0)),
    }
# Bone, colour, centre, size; then an expression, by its names in 1.0 and 0.x, and the height that it gives the box.
BOXES = [
    ("head", SKIN, (0, 0.11, 0), (0.24, 0.24, 0.2), None),
    ("spine", BODY, (0, 0.12, 0), (0.26, 0.5, 0.14), None),
    ("leftUpperArm", ARMS, (0.25, 0, 0), (0.5, 0.06, 0.06), None),
    ("rightUpperArm", ARMS, (-0.25, 0, 0), (0.5, 0.06, 0.06), None),
    ("head", EYES, (0, 0.16, 0.102), (0.16, 0.04, 0), ("blink", "blink", 0)),
    ("head", CHEEKS, (0, 0.11, 0.102), (0.2, 0, 0), ("happy", "joy", 0.03)),
    ("head", MOUTH, (0, 0.045, 0.102), (0.08, 0, 0), ("aa", "a", 0.06)),
]
CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = np.array([[a, b, c, a, c, d] for a, b, c, d in SIDES], "<u2").reshape(-1, 1)


def glb(document, binary=b""):
    text = json.dumps(document).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", binary)]
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks if data)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def make_vrm(version=1):
    turn = np.array([1, 1, 1] if version else [-1, 1, -1])  # 0.x faces -Z
    binary, views, accessors, meshes, materials, expressions = bytearray(), [], [], [], [], []

    def view(data):
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
        binary.extend(data + bytes(-len(data) % 4))
        return len(views) - 1

    def accessor(rows):
        rows = rows if rows is TRIANGLES else rows.astype("<f4")
        kind = {
            "componentType": 5123 if rows is TRIANGLES else 5126,
            "type": [0, "SCALAR", "VEC2", "VEC3"][rows.shape[1]],
        }
        bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        accessors.append({"bufferView": view(rows.tobytes()), "count": len(rows)} | kind | bounds)
        return len(accessors) - 1

    index = {name: number for number, name in enumerate(BONES)}
    nodes = [
        {"name": name, "translation": (turn * offset).tolist(), "children": []} for name, (_, offset) in BONES.items()
    ]
    for name, (parent, _) in list(BONES.items())[1:]:
        nodes[index[parent]]["children"].append(index[name])
    for bone, colour, centre, size, expression in BOXES:
        attributes = {
            "POSITION": accessor((CORNERS * size + centre) * turn),
            "TEXCOORD_0": accessor(CORNERS[:, :2] + 0.5),
        }
        primitive = {"attributes": attributes, "indices": accessor(TRIANGLES), "material": len(materials)}
        if expression:
            primitive["targets"] = [{"POSITION": accessor(CORNERS * (0, expression[2] - size[1], 0))}]
            expressions.append((*expression[:2], len(nodes), len(meshes)))
        flat = {"baseColorFactor": [*(part / 255 for part in colour), 1]}
        paint = {"baseColorTexture": {"index": 0}} if colour == SKIN else flat
        materials.append({"pbrMetallicRoughness": paint, "extensions": {"KHR_materials_unlit": {}}})
        nodes[index[bone]]["children"].append(len(nodes))
        nodes.append({"mesh": len(meshes)})
        meshes.append({"primitives": [primitive]})
    extension = _version_1(index, expressions) if version else _version_0(index, expressions)
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": [*extension, "KHR_materials_unlit"],
        "extensions": extension,
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{key: value for key, value in node.items() if value != []} for node in nodes],
        "meshes": meshes,
        "materials": materials,
        "textures": [{"source": 0}],
        "images": [{"bufferView": view(as_png(None)), "mimeType": "image/png"}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
    }
    return glb(document, bytes(binary))


def _version_1(index, expressions):
    preset = {name: {"morphTargetBinds": [{"node": node, "index": 0, "weight": 1}]} for name, _, node, _ in expressions}
    preset["happy"]["overrideMouth"] = "block"
    vrm = {
        "specVersion": "1.0",
        "meta": {"name": "Boxes", "authors": ["voice-agent"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
        "humanoid": {"humanBones": {name: {"node": node} for name, node in index.items()}},
        "expressions": {"preset": preset},
    }
    return {"VRMC_vrm": vrm}


def _version_0(index, expressions):
    groups = [
        {"name": name, "presetName": name, "binds": [{"mesh": mesh, "index": 0, "weight": 100}]}
        for _, name, _, mesh in expressions
    ]
    vrm = {
        "specVersion": "0.0",
        "meta": {"title": "Boxes"},
        "humanoid": {"humanBones": [{"bone": name, "node": node} for name, node in index.items()]},
        "blendShapeMaster": {"blendShapeGroups": groups},
    }
    return {"VRM": vrm}
