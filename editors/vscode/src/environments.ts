// The user's Python environments, and the dynamolint program in them.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { PVSC_EXTENSION_ID, type PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import which from "which";

/** All that a server is started with. It is restarted when this changes. */
export interface Setup {
  program: string;
  /** The folder of an environment for the URI of each workspace folder. */
  environments: Record<string, string>;
}

export class MissingProgramError extends Error {}

export async function pythonApi(): Promise<PythonExtension | undefined> {
  return vscode.extensions.getExtension<PythonExtension>(PVSC_EXTENSION_ID)?.activate();
}

export async function findSetup(python: PythonExtension | undefined): Promise<Setup> {
  const folders = vscode.workspace.workspaceFolders?.map((folder) => folder.uri);
  const environments: Record<string, string> = {};
  for (const folder of folders ?? [undefined]) {
    const prefix = await environmentOf(folder, python);
    if (prefix) {
      // With no folder open, the environment is for any file on the disk.
      environments[(folder ?? vscode.Uri.file(path.parse(prefix).root)).toString()] = prefix;
    }
  }
  const program = await findProgram(Object.values(environments), folders?.[0]?.fsPath);
  return { program, environments };
}

async function environmentOf(folder?: vscode.Uri, python?: PythonExtension) {
  const selected = await python?.environments.resolveEnvironment(
    python.environments.getActiveEnvironmentPath(folder),
  );
  if (selected) {
    return selected.executable.sysPrefix;
  }
  const usual = folder && path.join(folder.fsPath, ".venv");
  return usual && existsSync(path.join(usual, "pyvenv.cfg")) ? usual : undefined;
}

async function findProgram(prefixes: string[], folder = homedir()): Promise<string> {
  const setting = vscode.workspace.getConfiguration("dynamolint").get("path", "").trim();
  if (setting) {
    const named = setting.replace(/^~(?=[\\/])/, homedir).replace("${workspaceFolder}", () => folder);
    const wanted = path.basename(named) === named ? named : path.resolve(folder, named);
    const program = await which(wanted, { nothrow: true });
    if (!program) {
      throw new MissingProgramError(`The setting dynamolint.path names ${wanted}, which is not a program.`);
    }
    return program;
  }
  const scripts = process.platform === "win32" ? "Scripts" : "bin";
  for (const wanted of [...prefixes.map((prefix) => path.join(prefix, scripts, "dynamolint")), "dynamolint"]) {
    const program = await which(wanted, { nothrow: true });
    if (program) {
      return program;
    }
  }
  const [where, into] = prefixes[0] ? [`in ${prefixes[0]} or on PATH`, "that"] : ["on PATH", "your Python"];
  throw new MissingProgramError(
    `dynamolint is not installed ${where}. Activate ${into} environment and run "pip install ." ` +
      "in dynamolint's source folder, or name the program in the setting dynamolint.path.",
  );
}
