"""A site whose users sign in by voice. Only this server talks to voiceline and holds its tokens."""

import os
import secrets
from pathlib import Path
from typing import Annotated, Any

import httpx
from fastapi import Cookie, FastAPI, Form, HTTPException, Response, UploadFile
from fastapi.staticfiles import StaticFiles
from pydantic import StringConstraints

SERVICE_URL = os.environ.get("SERVICE_URL", "http://127.0.0.1:8427")
ENROL_TOKEN, VERIFY_TOKEN = os.environ["ENROL_TOKEN"], os.environ["VERIFY_TOKEN"]

# It is the user's ID in voiceline, so it must have one spelling and cannot alter a URL's path.
Email = Annotated[
    str,
    StringConstraints(to_lower=True, max_length=128, pattern=r"^[A-Za-z0-9][\w.+-]*@[\w.-]+$"),
    Form(),
]
Pin = Annotated[str, Form()]

app = FastAPI(openapi_url=None)
service = httpx.Client(base_url=SERVICE_URL, timeout=60, trust_env=False)
sessions: dict[str, str] = {}


def ask(token: str, email: str, action: str, **body: Any) -> httpx.Response:
    headers = {"Authorization": f"Bearer {token}"}
    try:
        answer = service.post(f"/api/customers/{email}/{action}", headers=headers, **body)
    except httpx.TransportError:
        raise HTTPException(503, "voiceline is not ready. Try again in a moment.") from None
    if answer.status_code in (409, 413, 422, 429):  # something that the user can put right
        raise HTTPException(answer.status_code, answer.json()["error"])
    if not answer.is_success:
        raise HTTPException(502, f"voiceline answered with the status {answer.status_code}.")
    return answer


@app.post("/enrol")
def enrol(
    email: Email,
    pin: Pin,
    takes: list[UploadFile],
    digits: list[UploadFile],
    said: Annotated[list[str], Form()],
) -> None:
    """In a real site, take the email from a user who has already signed in some other way."""
    files = [("takes", (take.filename, take.file)) for take in takes]
    files += [("digits", (take.filename, take.file)) for take in digits]
    ask(ENROL_TOKEN, email, "enrol", files=files, data={"said": said, "pin": pin})


@app.post("/challenge")
def challenge(email: Email) -> str:
    return str(ask(VERIFY_TOKEN, email, "challenge").json()["digits"])


@app.post("/sign-in")
def sign_in(
    email: Email, pin: Pin, phrase: UploadFile, digits: UploadFile, response: Response
) -> dict[str, str]:
    """The score and the reason for a refusal stay here, since they would help an impostor."""
    files = {"take": ("phrase", phrase.file), "digits": ("digits", digits.file)}
    verdict = ask(VERIFY_TOKEN, email, "verify", files=files, data={"pin": pin}).json()
    if verdict["decision"] == "retry":
        return {"unusable": verdict["unusable"], "flaw": verdict["reason"]}
    if verdict["decision"] != "accept":
        raise HTTPException(401, "You could not be verified. After several tries, wait a while.")
    sessions[session := secrets.token_urlsafe()] = email
    response.set_cookie("session", session, httponly=True, samesite="strict")
    return {}


@app.get("/me")
def me(session: Annotated[str, Cookie()] = "") -> str | None:
    return sessions.get(session)


@app.post("/sign-out")
def sign_out(session: Annotated[str, Cookie()] = "") -> None:
    sessions.pop(session, None)


app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
