// The home page's half in the browser: a tab of JupyterLab that shows what ../../server.py renders.
(() => {
  const styleSheet = new URL("home.css", document.currentScript.src).href;
  // Read now, since JupyterLab soon puts the name of the last open file into the address.
  const asksForFile = /\/(lab|doc)\/(workspaces\/[^/]+\/)?tree\//.test(location.pathname);

  function plugin({ Widget }, { ServerConnection }, { IDocumentManager }, notebook, { ToolbarButton, homeIcon }) {
    async function activate(app, documents, notebooks) {
      const home = new Widget();
      const page = home.node.appendChild(document.createElement("main"));
      const words = await ask("words");

      async function ask(job, fields = {}) {
        const settings = app.serviceManager.serverSettings;
        const request = { method: "POST", body: JSON.stringify(fields) };
        const response = await ServerConnection.makeRequest(`${settings.baseUrl}course/${job}`, request, settings);
        if (!response.ok) throw await ServerConnection.ResponseError.create(response);
        return response.json();
      }

      // One save at a time, or JupyterLab would take the earlier one for another program's change.
      let saving = Promise.resolve();
      function saveAll() {
        const contexts = new Set(notebooks.filter(() => true).map((panel) => panel.context));
        const unsaved = () => [...contexts].filter((one) => !one.isDisposed && one.isReady && one.model.dirty);
        return (saving = saving.catch(() => {}).then(() => Promise.all(unsaved().map((one) => one.save()))));
      }
      const autosave = () => (documents.autosave ? saveAll().catch(console.warn) : undefined);

      let shown = "";
      async function refresh() {
        if (!home.isVisible) return;
        const { html } = await ask("page");
        if (html === shown) return;
        // What the learner has chosen or typed stays, and so does what their last click gave, but for a refusal.
        page.querySelectorAll("output .refusal").forEach((refusal) => refusal.remove());
        const kept = page.querySelectorAll("[data-edited], output");
        const focused = document.activeElement;
        page.innerHTML = shown = html;
        for (const old of kept) {
          const fresh = page.querySelector(old.name ? `[name="${old.name}"]` : `[data-for="${old.dataset.for}"]`);
          if (!fresh) continue;
          if (!old.name) fresh.replaceWith(old);
          else Object.assign(fresh, { value: old.value }).dataset.edited = "";
          if (old === focused) fresh.focus();
        }
      }

      async function open(path, cellId) {
        const panel = await app.commands.execute("docmanager:open", { path });
        if (!cellId || !notebooks.has(panel)) return;
        await Promise.all([panel.context.ready, panel.revealed]);
        const index = panel.content.widgets.findIndex((cell) => cell.model.id === cellId);
        if (index < 0) return;
        panel.content.activeCellIndex = index;
        await panel.content.scrollToItem(index, "center");
      }

      // A notebook that was started over must leave the screen, and its kernel must forget the old variables.
      async function forget(path) {
        for (const panel of notebooks.filter((one) => one.context.path === path)) panel.dispose();
        await app.serviceManager.sessions.stopIfNeeded(path);
      }

      async function send(form) {
        const job = form.dataset.send;
        const output = page.querySelector(`[data-for="${job}"]`);
        const fields = Object.fromEntries(new FormData(form));
        home.addClass("busy");
        output.replaceChildren(document.createElement("progress"));
        try {
          await saveAll();
          const { html, close = [] } = await ask(job, fields);
          await Promise.all(close.map(forget));
          await refresh();
          output.innerHTML = html;
        } catch (error) {
          output.textContent = error instanceof ServerConnection.NetworkError ? words.unreachable : error.message;
        }
        home.removeClass("busy");
        output.scrollIntoView({ block: "nearest" });
      }

      function show() {
        if (!home.isAttached) app.shell.add(home, "main");
        app.shell.activateById(home.id);
      }

      document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: styleSheet }));
      home.id = "course-home";
      home.node.tabIndex = -1;
      Object.assign(home.title, { label: words.home, icon: homeIcon });
      home.onActivateRequest = () => home.node.focus();
      home.onAfterShow = home.onAfterAttach = () => setTimeout(refresh);

      page.addEventListener("input", (event) => (event.target.dataset.edited = ""));
      page.addEventListener("click", (event) => {
        const link = event.target.closest("[data-open]");
        if (!link) return;
        event.preventDefault();
        open(link.dataset.open, link.dataset.cell);
      });
      page.addEventListener("submit", (event) => {
        event.preventDefault();
        if (!home.hasClass("busy")) send(event.target);
      });
      notebooks.widgetAdded.connect((_, panel) => {
        const button = new ToolbarButton({ icon: homeIcon, label: words.home, onClick: show });
        panel.toolbar.insertItem(0, "course-home", button);
      });

      // The page and a check-in read files, so save on leaving a notebook, or a text cell that was edited.
      app.shell.currentChanged.connect(autosave);
      window.addEventListener("blur", autosave);
      let wasEdited = () => false;
      notebooks.activeCellChanged.connect((_, cell) => {
        if (wasEdited()) autosave();
        const text = cell?.model.type === "markdown" ? cell.model.sharedModel : null;
        const before = text?.getSource();
        wasEdited = () => text && !cell.isDisposed && text.getSource() !== before;
      });

      notebook.NotebookActions.executionScheduled.connect((_, { cell }) => {
        if (cell.model.sharedModel.getSource().includes("check_in(")) autosave();
      });

      let pause;
      notebook.NotebookActions.executed.connect((_, { notebook: content, cell }) => {
        const place = { path: content.parent?.context?.path, cell: cell.model.id };
        clearTimeout(pause);
        if (place.path) pause = setTimeout(() => ask("place", place).then(refresh), 300);
      });
      app.serviceManager.contents.fileChanged.connect(refresh);
      window.addEventListener("focus", refresh);

      app.restored.then(() => {
        app.shell.add(home, "main", { activate: false, mode: "tab-before" });
        if (!asksForFile) show();
        // The list of files would fill a phone's screen, or a window that is made narrow.
        const narrow = matchMedia("(max-width: 759px)");
        narrow.onchange = () => narrow.matches && app.shell.collapseLeft();
        narrow.onchange();
      });
    }

    return { id: "course-home:plugin", autoStart: true, requires: [IDocumentManager, notebook.INotebookTracker], activate };
  }

  // JupyterLab loads an extension as a container of module federation, and lends it JupyterLab's own modules.
  const NEEDS = [
    "@lumino/widgets",
    "@jupyterlab/services",
    "@jupyterlab/docmanager",
    "@jupyterlab/notebook",
    "@jupyterlab/ui-components",
  ];
  let shared;
  (window._JUPYTERLAB ??= {})["course-home"] = {
    init: (scope) => (shared = scope),
    async get() {
      const modules = await Promise.all(NEEDS.map(async (name) => (await Object.values(shared[name])[0].get())()));
      return () => ({ __esModule: true, default: plugin(...modules) });
    },
  };
})();
