// The form under an exercise. It replies as questions.py does, and a test holds it to that.
if (!customElements.get("fi-check")) {
  const STYLE = `
    fi-check { display: block; margin: 0.4em 0 0.8em; }
    fi-check form { border: 1px solid #8888; border-radius: 8px; display: grid; gap: 0.7em; max-width: 40em; padding: 0.8em 1em; }
    fi-check form :is(fieldset, legend, label, p) { border: 0; float: none; font: inherit; margin: 0; min-width: 0; padding: 0; }
    fi-check form fieldset label { align-items: center; display: inline-flex; gap: 0.4em; margin-right: 1.2em; min-height: 36px; }
    fi-check form :is([type=text], button) { background: #8881; border: 1px solid #888; border-radius: 6px; box-sizing: border-box; color: inherit; font: inherit; min-height: 40px; padding: 0 0.7em; }
    fi-check form [type=text] { display: block; font-size: max(1em, 16px); margin-top: 0.3em; width: 11em; }
    fi-check form button { cursor: pointer; font-weight: 600; justify-self: start; }
    fi-check form :focus-visible { outline: 2px solid; outline-offset: 2px; }
    fi-check form [role=status]:has(.fi-said) { border-left: 4px solid #888; margin-top: 0.4em; padding-left: 0.6em; }
    fi-check form [role=status]:has([data-mark="✓"]) { border-color: #009e73; }
    fi-check form [role=status]:has([data-mark="✗"]) { border-color: #d55e00; }
    fi-check form [role=status]:empty { height: 0; margin: 0; }
    fi-check .fi-unseen { clip-path: inset(50%); height: 1px; overflow: hidden; position: absolute; width: 1px; }
    @media print { fi-check { display: none; } }`;
  const [STORED_ERROR, ZERO, FEWEST_DIGITS] = [1e-5, 1e-12, 2];
  const NUMBER = /^([+-]?) *(\d+(?:\.\d*)?|\.\d+)(?:e([+-]?\d{1,3})| *\/ *(\d+(?:\.\d*)?|\.\d+))? *(%?)$/;

  const readNumber = (text) => {
    const match = NUMBER.exec(text.replace(/[\u2010-\u2015\u2212]/g, "-").replaceAll(",", "."));
    if (!match) return null;
    const [, sign, top, exponent, bottom, percent] = match;
    const power = Number(exponent ?? 0) - 2 * percent.length;
    const value = Number(`${sign}${top}e${power}`);
    if (!isFinite(value)) return null;
    if (bottom) return Number(bottom) ? [value / bottom, 0, 0] : null;
    const step = Number(`1e${power - (top.split(".")[1] ?? "").length}`);
    return [value, step, top.replace(".", "").replace(/^0+/, "").length];
  };

  const toNumber = (question, text, say) => {
    const { right, slips, within } = question;
    const number = readNumber(text);
    if (!number) return say["no number"];
    let [value, step, digits] = number;
    if (step === 1 && Math.abs(value) <= 1 && Math.abs(right) < 1) step = 0;
    const gap = (target) => Math.abs(value - target);
    const fits = (target, rounding) => gap(target) <= within + STORED_ERROR * Math.abs(target) + ZERO + rounding;
    const rounding = digits >= FEWEST_DIGITS ? step / 2 : 0;
    const slipped = Object.keys(slips).filter((hint) => fits(slips[hint], rounding));
    const [hint] = slipped.sort((a, b) => gap(slips[a]) - gap(slips[b]));
    const yes = say[within ? "near" : "right"];
    if (fits(right, 0) && !(hint && gap(slips[hint]) <= gap(right))) return yes;
    if (hint) return `${say[gap(right) <= step / 2 + ZERO ? "rough or slip" : "slip"]} ${hint}`;
    if (fits(right, step / 2)) return digits >= FEWEST_DIGITS ? yes : say.rough;
    if (digits >= FEWEST_DIGITS && gap(right) < 0.999 * step) return say.close;
    const isShare = within < Math.abs(right) && Math.abs(right) <= 1 && !text.includes("%");
    return isShare && Math.abs(value) > 1 && toNumber(question, `${text}%`, say) === yes ? say.percent : say.wrong;
  };

  const reply = (question, answer, say) => {
    if (!answer.trim()) return say.blank;
    if (question.right === null) return say.undefined;
    if (!question.options.length) return toNumber(question, answer.trim().toLowerCase(), say);
    if (answer === question.right) return say.right;
    const hint = Object.keys(question.slips).find((hint) => question.slips[hint] === answer);
    return hint ? `${say.slip} ${hint}` : say.wrong;
  };

  const make = (tag, properties, ...children) => {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  };
  const words = (text) => text.split("`").map((part, place) => (place % 2 ? make("code", {}, part) : part));

  const field = ({ name, label, options }) => {
    const radio = (value) => make("label", {}, make("input", { type: "radio", name, value }), value);
    if (options.length) return make("fieldset", {}, make("legend", {}, ...words(label)), ...options.map(radio));
    return make("label", {}, ...words(label), make("input", { type: "text", name, autocomplete: "off", spellcheck: false }));
  };

  const digest = (text) => [...text].reduce((hash, letter) => (Math.imul(hash, 31) + letter.codePointAt(0)) | 0, 0);

  // Answers are kept under a digest of the questions, so other inputs start afresh.
  // A browser may refuse storage, and then the form just forgets.
  const keep = (form, key) => {
    const quietly = (act) => { try { act(); } catch {} };
    form.addEventListener("input", () => quietly(() => localStorage.setItem(key, JSON.stringify([...new FormData(form)]))));
    quietly(() => {
      for (const [name, value] of JSON.parse(localStorage.getItem(key)) ?? []) form.elements.namedItem(name).value = value;
    });
  };

  customElements.define("fi-check", class extends HTMLElement {
    connectedCallback() {
      const { questions, replies } = JSON.parse(atob(this.dataset.key));
      const statuses = questions.map(() => make("p", {}));
      statuses.forEach((status) => status.setAttribute("role", "status"));
      const parts = questions.map((q, i) => make("div", { oninput: () => statuses[i].replaceChildren() }, field(q), statuses[i]));
      const onsubmit = (event) => {
        event.preventDefault();
        const answers = new FormData(event.target);
        questions.forEach((question, i) => {
          const text = reply(question, answers.get(question.name) ?? "", replies);
          const said = make("span", { className: "fi-said" }, ...words(text));
          said.dataset.mark = text[0];
          // A screen reader hears all the replies in a row, so each says what it is about.
          statuses[i].replaceChildren(make("span", { className: "fi-unseen" }, ...words(question.label), " "), said);
        });
      };
      const button = make("button", {}, questions.length > 1 ? "Check my answers" : "Check my answer");
      // JupyterLab would swallow Enter, and take other keys as its own commands.
      const onkeydown = (event) => {
        if (event.key !== "Enter" || event.target === button) return;
        event.preventDefault();
        button.click();
      };
      const form = make("form", { onsubmit, onkeydown }, ...parts, button);
      for (const control of form.elements) control.dataset.lmSuppressShortcuts = true;
      keep(form, `fi-check ${digest(this.dataset.key)}`);
      if (!this.querySelector("form")) this.append(make("style", {}, STYLE), form);
    }
  });
}
