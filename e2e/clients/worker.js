// Answers the Go tests' questions with one function of one module beside it.
// worker_test.go describes the exchange.
import { createInterface } from "node:readline";

const [module, name] = process.argv.slice(2);
const { [name]: ask, describe } = await import(`./${module}.js`);
const report = (line) => console.log(JSON.stringify(line));

report({});
for await (const line of createInterface({ input: process.stdin })) {
  const answer = { text: "", ending: "", call: "", notice: "", ran: 0 };
  const addText = (piece) => {
    if (!piece) return;
    answer.text += piece;
    report({ piece });
  };
  try {
    await ask({ ...JSON.parse(line), addText }, answer);
    report({ answer });
  } catch (error) {
    report({ answer, error: describe(error) });
  }
}
