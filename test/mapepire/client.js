// Drives the simulator with IBM's own client, and prints what that saw.
const { SQLJob, Pool } = require("@ibm/mapepire-js");

async function main() {
  const [port, ca, user, password] = process.argv.slice(2);
  const creds = { host: "127.0.0.1", port: Number(port), ca, user, password };
  const seen = {};

  const job = new SQLJob({ libraries: ["A", "B"] });
  seen.job = (await job.connect(creds)).job;
  const query = job.query("SELECT * FROM T WHERE ID > ?", { parameters: [0] });
  seen.first = (await query.execute(2)).data;
  seen.rest = (await query.fetchMore(2)).data;
  await query.close();
  seen.error = await job.execute("SELECT * FROM MISSING").catch((error) => error.message.includes("42704"));
  await job.close();

  const pool = new Pool({ creds, startingSize: 2, maxSize: 2 });
  await pool.init();
  seen.pooled = (await Promise.all([1, 2, 3].map(() => pool.execute("SELECT * FROM T")))).map((result) => result.data.length);
  pool.end();

  seen.rejected = await new SQLJob().connect({ ...creds, password: "wrong" }).catch((error) => error.message.includes("Password is incorrect"));
  console.log(JSON.stringify(seen));
  process.exit(0);
}

main();
