"""The Flask application: one page, and the JSON routes that it calls."""

import mimetypes
from pathlib import Path
from typing import Any

from flask import Flask, Response, render_template
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from photoclass_plugin.errors import PhotoclassError, brief
from photoclass_plugin.vocabulary import CLUTTER, vocabulary
from photoclass_plugin.web import browsing, cleanup, facets, folders, originals, overview, reviewing
from photoclass_plugin.web.messages import readable
from photoclass_plugin.web.session import Session

Refusal = tuple[dict[str, Any], int]


def create_app(session: Session) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries say text/plain.
    app = Flask(__name__)
    app.extensions["session"] = session
    for part in (browsing, cleanup, facets, folders, originals, overview, reviewing):
        app.register_blueprint(part.routes, url_prefix="/api")
    modules = sorted(file.name for file in Path(app.root_path, "static").glob("*.js"))
    words = {
        "synonyms": [[w.name, w.synonyms] for w in vocabulary().values()],
        "clutter": list(CLUTTER),
    }
    config_file = Path(session.library.status().config_file)

    @app.get("/")
    def index() -> str:
        session.library.prepare_thumbnails()
        return render_template("page.html", modules=modules, words=words)

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(PhotoclassError)
    @app.errorhandler(OSError)
    def could_not(error: Exception) -> Refusal:
        return {"error": readable(brief(error).replace(str(config_file), config_file.name))}, 400

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> Refusal:
        if error.errors()[0]["type"] in ("string_too_long", "too_long"):
            return {"error": "That is too long. Try a shorter one."}, 400
        return {"error": "This address or request is not one that the page makes."}, 400

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Refusal:
        return {"error": error.description}, error.code or 500

    return app
