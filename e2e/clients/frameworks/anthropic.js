import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { compareFinal, prompts, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

const turn = (settings) => async (q, answer) => {
  sendHeaders(q.headers);
  const { name, description, schema } = weather;
  const client = new Anthropic({ baseURL: q.url, apiKey: q.key, openTelemetry: false });
  let history = [];
  let finalText = "";
  for (const content of prompts(q)) {
    const runner = client.beta.messages.toolRunner({
      model: q.model,
      max_tokens: 1024,
      max_iterations: 10,
      messages: [...history, { role: "user", content }],
      tools: [betaZodTool({ name, description, inputSchema: schema, run: recordingRuns(q, answer) })],
      stream: true,
      ...settings,
    });
    for await (const stream of runner) {
      const message = await stream.on("text", q.addText).finalMessage();
      finalText += message.content.map((block) => block.text).join("");
    }
    await runner.done();
    history = runner.params.messages;
  }
  compareFinal(answer, finalText);
};

export const threaded = turn({});
export const unthreaded = turn({ thread: false });
