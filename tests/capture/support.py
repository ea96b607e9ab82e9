"""A small project in several languages, for answers to cite."""

import json

from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store

QUESTION = "Where can a payment be sent twice?"

FILES = {
    "web/src/cart.ts": """\
import { api } from "./api";

// Sends the cart, and tries again when the network fails.
export async function submitCart(cart: Cart) {
  const retryCount = 3;
  for (let attempt = 0; attempt < retryCount; attempt++) {
    const reply = await api.post(
      "/orders",
      cart,
    );
    if (reply.ok) return reply;
  }
  throw new CheckoutError("gave up");
}
""",
    "web/src/index.ts": 'export * from "./cart";\nexport const version = 2;\n',
    "web/app/(shop)/[id]/page.tsx": "export default function Page() {\n  return <Cart />;\n}\n",
    "api/index.ts": "const server = createServer();\nserver.listen(80);\n",
    "api/orders.go": """\
package api

func CreateOrder(w http.ResponseWriter, r *http.Request) {
\tkey := r.Header.Get("Idempotency-Key")
\tif seen[key] {
\t\treturn
\t}
\tcharge(r)
}
""",
    "api/Billing.cs": "class Billing {\r\n    void Charge() { Gateway.Send(); }\r\n}\r\n",
    "shop/__init__.py": "from shop.pay import send\n",
    "docs/Design notes.md": "# Notes\nPayments are sent once.\n",
    "docs/決済.md": "# 決済\n一度だけ送る。\n",
    "Makefile": "deploy:\n\t./deploy.sh --retry\n",
}


def add_code(repo):
    for name, content in FILES.items():
        repo.write(name, content)
    repo.commit_all("Add the code")
    return repo


def stored(repo):
    """The project's scouts, in the order in which they were made."""
    scouts = Store(open_project(repo.path)).scouts()
    return sorted(scouts, key=lambda scout: scout.report["completed_at"])


def places(report):
    return [f"{finding['file']}:{finding['line']}" for finding in report["findings"]]


def as_text(report):
    return json.dumps(report, ensure_ascii=False)
