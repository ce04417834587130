// Runs in Firefox's own window, and keeps what pages log and ask for in window.watched.
// geckodriver has no logs, and WebDriver BiDi reports neither warnings nor requests for files.
// It also gives each page compileForTest, through which a test's scripts run.

function inThePagesProcess() {
  if (Services.appinfo.remoteType !== "file") return;
  const system = Services.scriptSecurityManager.getSystemPrincipal();
  // Synchronous, so that it has arrived before the answer to a test's next command.
  const tell = (kind, text) => sendSyncMessage("watched", { kind, text });

  // Exceptions, violations of the page's policy, and warnings.
  Services.console.registerListener((entry) => {
    if (entry instanceof Ci.nsIScriptError && entry.innerWindowID && !entry.isFromChromeContext)
      tell("console", entry.message);
  });
  Cc["@mozilla.org/consoleAPI-storage;1"].getService(Ci.nsIConsoleAPIStorage).addLogEventListener(
    (call) => call.chromeContext || tell("console", `console.${call.level}: ${call.arguments}`),
    system);

  // A content policy is asked before each load, whatever its scheme.
  const name = "@rdmatrace/watch;1";
  const policy = {
    QueryInterface: ChromeUtils.generateQI(["nsIContentPolicy", "nsIFactory"]),
    createInstance: (wanted) => policy.QueryInterface(wanted),
    shouldProcess: () => Ci.nsIContentPolicy.ACCEPT,
    shouldLoad(address, load) {
      // The browser's own styles and icons are not the page's doing.
      if (load.triggeringPrincipal.schemeIs("file") && !/^(chrome|resource)$/.test(address.scheme))
        tell("requests", address.specIgnoringRef);
      return Ci.nsIContentPolicy.ACCEPT;
    },
  };
  Components.manager.QueryInterface(Ci.nsIComponentRegistrar)
    .registerFactory(Services.uuid.generateUUID(), name, name, policy);
  Services.catMan.addCategoryEntry("content-policy", name, name, false, true);
  // But not here about a frame's document.
  Services.obs.addObserver(({ defaultView: frame }) => {
    if (frame && frame !== frame.top) tell("requests", frame.location.href);
  }, "document-element-inserted");

  // As the developer tools do, this compiles code that the page's policy would refuse.
  const tools = Cu.Sandbox(system, { freshCompartment: true });
  const debugging = ChromeUtils.importESModule("resource://gre/modules/jsdebugger.sys.mjs");
  debugging.addDebuggerToGlobal(tools);
  Services.obs.addObserver((page) => {
    const compile = (source) => {
      const made = new tools.Debugger().makeGlobalObjectReference(page).executeInGlobal(source);
      if (made.throw) throw made.throw.unsafeDereference();
      return made.return.unsafeDereference();
    };
    Cu.exportFunction(compile, page, { defineAs: "compileForTest" });
  }, "content-document-global-created");
}

const watched = (window.watched = { console: [], requests: [] });
Services.ppmm.addMessageListener("watched", ({ data }) => void watched[data.kind].push(data.text));
Services.ppmm.loadProcessScript(`data:,(${encodeURIComponent(inThePagesProcess)})()`, true);

// Documents are loaded by this process.
gBrowser.addTabsProgressListener({
  onStateChange(browser, progress, request, flags) {
    if (flags & Ci.nsIWebProgressListener.STATE_START && request instanceof Ci.nsIChannel)
      watched.requests.push(request.originalURI.specIgnoringRef);
  },
});
