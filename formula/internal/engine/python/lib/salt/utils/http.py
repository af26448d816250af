"""One HTTP request, with the common options. Any other option is a TypeError."""

import base64
import json
import ssl
from typing import Any, Dict, Optional
from urllib import error, parse, request

from salt.utils.stringutils import to_bytes


def query(
    url: str,
    method: str = "GET",
    params: Any = None,
    data: Any = None,
    *,
    header_dict: Optional[Dict[str, str]] = None,
    username: Optional[str] = None,
    password: Optional[str] = None,
    decode: bool = False,
    decode_type: str = "auto",
    status: bool = False,
    headers: bool = False,
    text: bool = False,
    verify_ssl: Optional[bool] = None,
    ca_bundle: Optional[str] = None,
    opts: Any = None,
) -> Dict[str, Any]:
    opts = opts or {}
    if parse.urlsplit(url).scheme not in ("http", "https"):
        raise ValueError("the URL must begin with http:// or https://")
    if params:
        url += ("&" if "?" in url else "?") + parse.urlencode(params)
    body = None if data is None else to_bytes(parse.urlencode(data) if isinstance(data, dict) else data)
    asked = request.Request(url, body, header_dict or {}, method=method)
    if username and password is not None:
        asked.add_unredirected_header("Authorization", "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode())
    tls = ssl.create_default_context(cafile=ca_bundle or opts.get("ca_bundle"))
    if not (opts.get("verify_ssl", True) if verify_ssl is None else verify_ssl):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    opener = request.build_opener(request.ProxyHandler({}), request.HTTPSHandler(context=tls))  # as in Salt, no proxy variables
    try:
        with opener.open(asked, timeout=opts.get("http_request_timeout", 3600)) as response:
            content = _text(response)
    except error.HTTPError as refusal:
        return {"status": refusal.code, "error": f"HTTP {refusal.code}: {refusal.reason}", "body": _text(refusal)}
    except OSError as fault:
        return {**({"status": 0} if status else {}), "error": str(getattr(fault, "reason", fault))}
    extras = [("status", status, response.status), ("headers", headers, dict(response.headers)), ("text", text, content)]
    result = {"body": content, **{key: item for key, wanted, item in extras if wanted}}
    if decode:
        result.update(_decoded(content, response.headers.get_content_type() if decode_type == "auto" else decode_type))
    return result


def _text(response: Any) -> Any:
    content = response.read()
    try:
        return content.decode(response.headers.get_content_charset() or "utf-8")
    except (LookupError, UnicodeDecodeError):
        return content


def _decoded(content: Any, kind: str) -> Dict[str, Any]:
    if "xml" in kind:
        raise NotImplementedError("formula does not decode XML for salt.utils.http.query")
    if "yaml" in kind:
        from salt.utils import yaml

        return {"dict": yaml.safe_load(content)}
    return {"dict": json.loads(content)} if "json" in kind else {"text": content}
