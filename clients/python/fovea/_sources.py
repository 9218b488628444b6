"""URLs of a site's images, signed without a call to the daemon."""

import hmac
from datetime import datetime
from urllib.parse import quote


def source_url(
    path: str, *, key: str | None = None, expires: datetime | float | None = None, **query: object
) -> str:
    """The path and query of a file in a source, to put after the daemon's or the CDN's address.

        fovea.source_url("shop/2026/hat.heic", steps="resize:width=640", format="auto", key=key)

    `key` is the text of the daemon's signing-key-file; without it, the URL is not signed. `expires`
    is a time, or Unix seconds.
    """
    if key is not None and not key.strip():
        raise ValueError("The key is empty. Give the text of signing-key-file.")
    if expires is not None:
        if key is None:
            raise ValueError("expires needs key.")
        query["expires"] = int(expires.timestamp() if isinstance(expires, datetime) else expires)
    pairs = [
        quote(f"{name}={str(value).lower() if isinstance(value, bool) else value}", safe="/:,=")
        for name, value in query.items()
        if value is not None
    ]
    target = f"/v1/sources/{quote(path.lstrip('/'))}{'?' if pairs else ''}{'&'.join(pairs)}"
    if key is None:
        return target
    signature = hmac.digest(key.strip().encode(), target.encode(), "sha256").hex()
    return f"{target}{'&' if pairs else '?'}signature={signature}"
