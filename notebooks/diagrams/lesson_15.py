"""Lesson 15: data-parallel training."""


def step(canvas):
    batch = canvas.box(72, 140, "batch: 32 rows", width=124)
    workers = [(62, "rank 0"), (218, "rank 1")]
    for y, title in workers:
        canvas.frame(456, y, title, 590, 100)
    average = canvas.box(586, 140, "average", "yellow", width=100, height=36)
    for y, _ in workers:
        share = canvas.box(224, y + 12, "16 rows", width=90)
        model = canvas.box(362, y + 12, "its copy of\nthe model", "orange", width=110, height=50)
        gradient = canvas.box(500, y + 12, "gradient", "red", width=90)
        update = canvas.box(680, y + 12, "the same\nstep", "green", width=100, height=50)
        canvas.arrow(batch, (batch.x, share.y), share)
        canvas.chain(share, model, gradient)
        canvas.chain(gradient, average, update, colour="red")


def all_reduce(canvas):
    exchange = canvas.box(310, 122, "all-reduce", "yellow", width=110)
    for x, title in [(150, "its own gradient"), (480, "the sum"), (670, "the mean")]:
        canvas.text(x, 22, title, bold=True)
    for rank, gradient in enumerate([[1, 4], [2, 0], [6, 2]]):
        y = 62 + 60 * rank
        canvas.text(56, y, f"rank {rank}")
        own = canvas.row(110, y, gradient, "red", width=40, height=36)
        total = canvas.row(440, y, [9, 6], "purple", width=40, height=36)
        mean = canvas.row(630, y, [3, 2], "green", width=40, height=36)
        canvas.arrow(own[-1].right, exchange)
        canvas.arrow(exchange, total[0].left)
        canvas.arrow(total[-1], mean[0])
        canvas.text(574, y - 14, "÷ 3")


def uneven(canvas):
    plain = canvas.box(590, 40, "plain: (2 + 5) / 2 = 3.5", "red", width=300)
    weighted = canvas.box(590, 110, "by rows: (2 × 2 + 1 × 5) / 3 = 3", "green", width=300)
    for rank, (rows, label) in enumerate([([1, 3], "mean 2"), ([5], "mean 5")]):
        y = 40 + 70 * rank
        canvas.text(50, y, f"rank {rank}")
        cells = canvas.row(100, y, rows, width=40, height=36)
        mean = canvas.box(290, y, label, "grey", width=100)
        canvas.arrow(cells[-1], mean)
        canvas.line(mean.right, (380, 75))
    canvas.arrow((380, 75), plain.left, colour="red")
    canvas.arrow((380, 75), weighted.left, colour="green")
    canvas.text(380, 162, "One worker would get (1 + 3 + 5) / 3 = 3.")


def launcher(canvas):
    msrun = canvas.box(380, 34, "msrun", "yellow")
    scheduler = canvas.box(380, 134, "scheduler\n127.0.0.1:port", "grey", width=150, height=54)
    canvas.arrow(msrun, scheduler)
    canvas.text(410, 80, "starts")
    for rank, x in enumerate([110, 650]):
        worker = canvas.box(x, 134, f"rank {rank}\ndigits_mindspore.py", "orange", width=176, height=54)
        canvas.arrow(msrun, (x, msrun.y), worker)
        canvas.arrow(worker, scheduler, colour="grey", dashed=True)
        canvas.text(252 + 256 * rank, 120, "init()", "grey")
        canvas.arrow((380, 204), (x, 204), worker, colour="red")
    canvas.text(380, 222, "all-reduce, at every step", "red")


def hosts(canvas):
    titles = ["First host: --node_rank=0", "Second host: --node_rank=1"]
    for node, (x, title) in enumerate(zip([172, 588], titles)):
        canvas.frame(x, 96, title, 324, 168)
        canvas.row(x - 144, 120, range(8 * node, 8 * node + 8), "orange", width=36, height=40)
        canvas.text(x, 158, "one worker and one card for each rank", size=14)
    canvas.box(172, 68, "scheduler: 192.0.2.10:8118", "grey", width=230, height=34)
    canvas.arrow((380, 120), (316, 120), colour="red")
    canvas.arrow((380, 120), (444, 120), colour="red")
    canvas.text(380, 102, "network", "red")
    canvas.text(380, 206, "--worker_num=16 counts all the workers, and --local_worker_num=8 those of one host.")


DIAGRAMS = [step, all_reduce, uneven, launcher, hosts]
