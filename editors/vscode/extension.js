const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function showPython({ document, selection }) {
  const uri = client.code2ProtocolConverter.asUri(document.uri);
  return vscode.commands.executeCommand("slopc.showPython", uri, selection.active.line);
}

exports.activate = async (context) => {
  const [command, ...args] = vscode.workspace.getConfiguration("slopc").get("command");
  const watcher = vscode.workspace.createFileSystemWatcher("**/{*.slop,*.slang,pyproject.toml}");
  const documentSelector = ["slop", "slang"].flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ language, scheme })),
  );
  const options = { documentSelector, synchronize: { fileEvents: watcher } };
  client = new LanguageClient("slopc", "slopc", { command, args }, options);
  context.subscriptions.push(
    watcher,
    vscode.commands.registerTextEditorCommand("slopc.showPythonAtCursor", showPython),
  );
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `${command} did not start. Install slopc with the extra lsp, or give its path in the setting slopc.command.`,
    );
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
