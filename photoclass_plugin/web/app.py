"""The Flask application: one page, and the JSON routes that it calls."""

import mimetypes
from pathlib import Path
from typing import Any

from flask import Flask, Response, render_template
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.web import browsing, overview, reviewing
from photoclass_plugin.web.messages import readable
from photoclass_plugin.web.session import Session

Refusal = tuple[dict[str, Any], int]


def create_app(session: Session) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Some Windows registries say text/plain.
    app = Flask(__name__)
    app.extensions["session"] = session
    for part in (browsing, overview, reviewing):
        app.register_blueprint(part.routes, url_prefix="/api")
    modules = sorted(file.name for file in Path(app.root_path, "static").glob("*.js"))

    @app.get("/")
    def index() -> str:
        session.library.prepare_thumbnails()
        return render_template("page.html", modules=modules)

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(PhotoclassError)
    @app.errorhandler(OSError)
    def could_not(error: Exception) -> Refusal:
        return {"error": readable(cause_of(error))}, 400

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> Refusal:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "The request"
        return {"error": f"{where}: {fault['msg']}"}, 400

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Refusal:
        return {"error": error.description}, error.code or 500

    return app
