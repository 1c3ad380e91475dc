const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("geomdsl").get("path"), args: ["lsp"] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "geo" }));
  client = new LanguageClient("geomdsl", "geomdsl", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
