// Keeps one `dynamolint server` running, for the environments that are selected.

import { isDeepStrictEqual } from "node:util";
import type { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findSetup, MissingProgramError, pythonApi, type Setup } from "./environments";
import { PlanPanel } from "./plan";

const log = vscode.window.createOutputChannel("dynamolint", { log: true });
const plans = new PlanPanel();
let python: PythonExtension | undefined;
let running: { setup: Setup; client: LanguageClient } | undefined;
let lastComplaint: string | undefined;
let pending = Promise.resolve();

// VS Code never activates this in an untrusted workspace: see `capabilities` in package.json.
export async function activate({ subscriptions }: vscode.ExtensionContext): Promise<void> {
  const followPython = async () => {
    const api = await pythonApi().catch((error) => void log.error("The Python extension failed.", error));
    if (api && !python) {
      python = api;
      subscriptions.push(api.environments.onDidChangeActiveEnvironmentPath(() => inTurn(update)));
    }
    await inTurn(update);
  };
  subscriptions.push(
    log,
    plans,
    vscode.commands.registerCommand("dynamolint.restart", restart),
    vscode.extensions.onDidChange(followPython),
    vscode.workspace.onDidChangeWorkspaceFolders(() => inTurn(update)),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("dynamolint") && inTurn(update)),
  );
  await followPython();
}

export function deactivate(): Promise<void> {
  return inTurn(stop);
}

/** Changes come in bursts, and two starts at once would leave two servers. */
function inTurn(work: () => Promise<void>): Promise<void> {
  return (pending = pending.then(work).catch((error) => log.error(error)));
}

function restart(): Promise<void> {
  lastComplaint = undefined;
  void inTurn(stop);
  return inTurn(update);
}

async function update(): Promise<void> {
  let setup: Setup;
  try {
    setup = await findSetup(python);
  } catch (error) {
    if (!(error instanceof MissingProgramError)) {
      throw error;
    }
    void complain(error.message);
    return stop();
  }
  lastComplaint = undefined;
  if (!isDeepStrictEqual(setup, running?.setup)) {
    await stop();
    log.info(`Starting ${setup.program} with the environments ${JSON.stringify(setup.environments)}`);
    running = { setup, client: newClient(setup) };
    await running.client.start();
  }
}

async function stop(): Promise<void> {
  const client = running?.client;
  running = undefined;
  // It throws for a server that has died or is slow to answer, and ends the process either way.
  await client?.dispose().catch((error) => log.warn(String(error)));
}

function newClient({ program, environments }: Setup): LanguageClient {
  const client: LanguageClient = new LanguageClient(
    "dynamolint",
    { command: program, args: ["server"] },
    {
      documentSelector: ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({ scheme, language: "python" })),
      initializationOptions: { environments },
      outputChannel: log,
      middleware: {
        // The server would answer its lens with a text file.
        executeCommand: (command, args, next) =>
          command === "dynamolint.plan" ? plans.show(client, args[0], args[1]) : next(command, args),
      },
    },
  );
  return client;
}

async function complain(message: string): Promise<void> {
  if (message === lastComplaint) {
    return;
  }
  lastComplaint = message;
  log.warn(message);
  const choice = await vscode.window.showWarningMessage(message, "Try Again", "Open Settings");
  if (choice === "Try Again") {
    await restart();
  } else if (choice === "Open Settings") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "dynamolint.path");
  }
}
