"""aiosmtpd on loopback. Prints its port, and then each mail as a line of JSON.

Arguments: none, starttls or implicit; a file with a certificate and its key.
A mail's subject can ask for a fault, which comes only the first time.
"""
import asyncio
import email
import email.policy
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

mode, pem = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(pem)
seen = set()


class Handler:
    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        subject = str(mail["Subject"])
        fault = subject not in seen and subject
        seen.add(subject)
        if fault == "refuse":
            return "554 Not today"
        print(json.dumps({
            "from": envelope.mail_from, "to": " ".join(envelope.rcpt_tos), "subject": subject,
            "headers": " ".join(sorted(mail.keys())), "id": mail["Message-ID"],
            "body": mail.get_content().replace("\r\n", "\n"), "login": bool(session.authenticated),
        }), flush=True)
        if fault == "hang up":
            server.transport.abort()
        if fault == "stall":
            await asyncio.Future()
        return "250 OK"


def log_in(server, session, envelope, mechanism, login):
    if (login.login, login.password) == (b"usher", b"open sesame"):
        return AuthResult(success=True)
    return AuthResult(success=False, handled=False, message="535 Not " + login.password.decode())


def connection():
    return SMTP(Handler(), hostname="localhost", authenticator=log_in, auth_require_tls=mode == "starttls",
                tls_context=tls if mode == "starttls" else None)


async def main():
    loop = asyncio.get_running_loop()
    server = await loop.create_server(connection, "127.0.0.1", 0, ssl=tls if mode == "implicit" else None)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
