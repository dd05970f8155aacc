import { type Pipe, PipeEnd } from "@tool-host/protocol";
import { withAgent } from "../roles.ts";
import { callOptions, reportResult } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { notices } from "../terminal/output.ts";

interface Viewer {
  VIEW_TOOL: string;
  serveViewer(pipe: Pipe, onReady: (url: string) => void): Promise<void>;
}

/** Shows something of another machine in a page on this one, until that ends or Ctrl-C. */
export function showLiveView(viewer: Viewer, place: string): Promise<void> {
  const [signal, pipe] = [interruption(), new PipeEnd()];
  return withAgent(async (agent) => {
    const onReady = (url: string) => notices(["Open this in your browser, and keep it to yourself:", url]);
    const calling = agent
      .conversation()
      .stream(viewer.VIEW_TOOL, { target: place }, pipe, callOptions(signal));
    const [result] = await Promise.all([
      calling.finally(() => pipe.close()),
      viewer.serveViewer(pipe, onReady),
    ]);
    reportResult(result, {});
  });
}
