"""Inspects and prepares the Flask app that the first argument names."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import behaviordiff_records as records
from behaviordiff_tables import describe_databases, fill_tables
from flask.cli import ScriptInfo, load_dotenv


def prepare(app: Any) -> dict[str, Any]:
    routes = [rule.rule for rule in app.url_map.iter_rules() if "GET" in (rule.methods or ())]
    answer: dict[str, Any] = {"routes": routes, "notes": []}
    if not (extension := app.extensions.get("sqlalchemy")):
        return answer
    db = getattr(extension, "db", extension)
    with app.app_context():
        if "migrate" in app.extensions and Path(app.extensions["migrate"].directory).is_dir():
            sys.modules["flask_migrate"].upgrade()
        db.create_all()
        if fill_tables(db.engine, db.metadata):
            answer["notes"].append(records.NOTE)
        if cookies := _sign_in(app, db):
            answer["cookies"] = cookies
            answer["notes"].append(records.SIGNED_IN_NOTE)
    return answer


def _sign_in(app: Any, db: Any) -> dict[str, str]:
    """Returns the cookie of a session of the first user, if the app uses Flask-Login and keeps sessions in cookies."""
    make_signer = getattr(app.session_interface, "get_signing_serializer", None)
    if not hasattr(app, "login_manager") or not make_signer or not (signer := make_signer(app)):
        return {}
    for model in (mapper.class_ for mapper in db.Model.registry.mappers):
        if hasattr(model, "get_id") and (
            user := db.session.query(model).order_by(*model.__table__.primary_key).first()
        ):
            return {app.config["SESSION_COOKIE_NAME"]: signer.dumps({"_user_id": user.get_id(), "_fresh": True})}
    return {}


if __name__ == "__main__":
    load_dotenv()
    records.answer(describe_databases, partial(prepare, ScriptInfo(app_import_path=sys.argv[1]).load_app()))
