"""Follows a solve with the standard library alone: python3 client.py [http://localhost:8080]"""

import json
import os
import sys
import urllib.error
import urllib.request

address = sys.argv[1] if len(sys.argv) > 1 else "http://localhost:8080"
headers = {"Authorization": f"Bearer {token}"} if (token := os.environ.get("NADIR_TOKEN")) else {}
problem = {"minimize": "100*(y - x^2)^2 + (1 - x)^2", "variables": {"x": -1.2, "y": 1}}

request = urllib.request.Request(f"{address}/v1/solve?stream=true", json.dumps(problem).encode(), headers)
try:
    with urllib.request.urlopen(request) as events:
        for event in map(json.loads, events):
            if event["event"] == "iteration":
                print(event["iteration"], event["objective"])
            elif event["event"] == "result":
                print(event["result"]["status"], event["result"]["variables"])
            elif event["event"] == "error":
                sys.exit(event["error"]["detail"])
except urllib.error.HTTPError as refusal:
    sys.exit(json.load(refusal)["detail"])
