// The page that a compile site's lens opens.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

export class PlanPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private making?: vscode.CancellationTokenSource;

  /** A later click cancels a plan that is still being made. */
  async show(client: LanguageClient, uri: string, line: number): Promise<void> {
    this.making?.cancel();
    const making = (this.making = new vscode.CancellationTokenSource());
    const progress = {
      location: vscode.ProgressLocation.Notification,
      title: "dynamolint: making the plan",
      cancellable: true,
    };
    try {
      const page = await vscode.window.withProgress(progress, (_, button) => {
        button.onCancellationRequested(() => making.cancel());
        return client.sendRequest<string | null>("dynamolint/planPage", { uri, line }, making.token);
      });
      // Where there is no page, the server has said why.
      if (page && !making.token.isCancellationRequested) {
        this.open(page);
      }
    } catch (error) {
      if (!making.token.isCancellationRequested) {
        throw error;
      }
    }
  }

  private open(page: string): void {
    if (!this.panel) {
      this.panel = vscode.window.createWebviewPanel(
        "dynamolint.plan",
        "torch.compile plan",
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        { enableScripts: true, enableFindWidget: true, retainContextWhenHidden: true, localResourceRoots: [] },
      );
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.webview.html = page;
    this.panel.reveal(undefined, true);
  }

  dispose(): void {
    this.making?.cancel();
    this.panel?.dispose();
  }
}
