// Confirmations and short messages.
import { h } from "./dom.js";

const dialog = document.querySelector("dialog");
let toastTimer;

/**
 * Asks before acting. act(values of the fields) may answer with a message, which closes the dialog
 * and is shown briefly, or open the next question and answer nothing. An error stays in the dialog.
 */
export function confirm({ title, text, fields, verb, danger, act }) {
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const submit = h(danger ? "button.primary.bad" : "button.primary", verb);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Go back");
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      const filled = [...new FormData(event.target)].filter(([, value]) => value.trim());
      const message = await act(Object.fromEntries(filled));
      if (message) {
        dialog.close();
        toast(message);
        dispatchEvent(new Event("changed"));
      }
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
    submit.disabled = false;
  }
  dialog.replaceChildren(h("form.stack", { onsubmit },
    h("h2", { id: "dialog-title" }, title), h("p.soft", text), fields, problem, h("div.actions", cancel, submit)));
  if (!dialog.open) dialog.showModal();
  (dialog.querySelector("input, select") ?? (danger ? cancel : submit)).focus();
}

function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 4000);
}
