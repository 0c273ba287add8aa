import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { compareFinal, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

const turn = (settings) => async (q, answer) => {
  sendHeaders(q.headers);
  const { name, description, schema } = weather;
  const client = new Anthropic({ baseURL: q.url, apiKey: q.key, openTelemetry: false });
  const runner = client.beta.messages.toolRunner({
    model: q.model,
    max_tokens: 1024,
    max_iterations: 10,
    messages: [{ role: "user", content: q.prompt }],
    tools: [betaZodTool({ name, description, inputSchema: schema, run: recordingRuns(q, answer) })],
    stream: true,
    ...settings,
  });
  for await (const stream of runner) await stream.on("text", q.addText).done();
  const { content } = await runner.done();
  compareFinal(answer, content.map((block) => block.text).join(""));
};

export const threaded = turn({});
export const unthreaded = turn({ thread: false });
