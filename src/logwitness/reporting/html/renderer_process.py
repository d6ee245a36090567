"""The program that `renderer.py` starts. It answers each line of JSON on stdin with one on stdout."""

import base64
import json
import sys
from typing import Any


def _draw(request: dict[str, Any]) -> str:
    import vl_convert

    if "spec" in request:
        return vl_convert.vegalite_to_svg(request["spec"], allowed_base_urls=[])
    return base64.b64encode(vl_convert.svg_to_png(request["svg"], scale=2)).decode()


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            answer = {"drawn": _draw(json.loads(line))}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps(answer), flush=True)
