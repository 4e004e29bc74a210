import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD

/** Spark's side of the benchmark. It does what test/rddjobs does. */
object Jobs {
  def main(args: Array[String]): Unit = {
    val Array(dir, threads) = args
    val sc = new SparkContext(new SparkConf()
      .setAppName("Jobs")
      .setMaster(s"local[$threads]")
      .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
      .set("spark.driver.bindAddress", "127.0.0.1")
      .set("spark.driver.host", "127.0.0.1")
      .set("spark.ui.enabled", "false")
      .set("spark.log.level", "ERROR"))
    val jobs = Map("wordcount" -> wordCount _, "join" -> join _)
    for (name <- scala.io.Source.stdin.getLines()) {
      val (rows, sum) = jobs(name)(sc, dir).reduce((a, b) => (a._1 + b._1, a._2 + b._2))
      println(s"$rows $sum")
    }
    sc.stop()
  }

  def digestOf(text: String, n: Long): (Long, Long) = (1L, text.hashCode * n)

  def wordCount(sc: SparkContext, dir: String): RDD[(Long, Long)] =
    sc.textFile(s"$dir/text.txt")
      .flatMap(_.split(" "))
      .map((_, 1))
      .reduceByKey(_ + _)
      .map { case (word, count) => digestOf(word, count) }

  def join(sc: SparkContext, dir: String): RDD[(Long, Long)] = {
    val orders = sc.textFile(s"$dir/orders.csv").map(_.split(",", 3)).map(f => (f(0).toLong, f(1).toLong))
    val customers = sc.textFile(s"$dir/customers.csv").map(_.split(",", 3)).map(f => (f(0).toLong, f(1)))
    orders.join(customers).map { case (_, (cents, name)) => digestOf(name, cents) }
  }
}
