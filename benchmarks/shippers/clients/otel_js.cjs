// The OpenTelemetry JS SDK: a batch span processor and the OTLP/HTTP exporter. It talks as protocol.py describes.

const readline = require("node:readline");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { BasicTracerProvider, BatchSpanProcessor } = require("@opentelemetry/sdk-trace-base");

const PACKAGES = ["@opentelemetry/sdk-trace-base", "@opentelemetry/exporter-trace-otlp-http"];

async function main() {
  const settings = JSON.parse(process.argv[2]);
  if (settings.pin_jitter) {
    Math.random = () => 0.5;
  }
  const lines = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const versions = PACKAGES.map((name) => [name, require(`${name}/package.json`).version]);
  console.log(JSON.stringify(Object.fromEntries(versions)));
  await lines.next();

  const exporter = new OTLPTraceExporter({ url: `http://127.0.0.1:${settings.port}/v1/traces` });
  const processor = new BatchSpanProcessor(exporter, {
    maxQueueSize: settings.queue ?? undefined,
    maxExportBatchSize: settings.batch ?? undefined,
  });
  const provider = new BasicTracerProvider({ spanProcessors: [processor] });
  const tracer = provider.getTracer("shippers");
  console.log("started");
  for await (const record of lines) {
    tracer.startSpan(record).end();
  }
  await provider.shutdown();
}

main();
