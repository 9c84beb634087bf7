import java.io.FileReader;
import java.lang.management.ManagementFactory;
import weka.attributeSelection.InfoGainAttributeEval;
import weka.core.Instances;

/** Prints the least CPU seconds that Weka's information gain takes once warm, then its scores. */
public class WekaTimer {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new FileReader(arguments[0]));
        data.setClassIndex(data.numAttributes() - 1);
        InfoGainAttributeEval evaluator = new InfoGainAttributeEval();
        long least = Long.MAX_VALUE;
        for (int run = 0; run < 8; run++) {
            long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            evaluator.buildEvaluator(data);
            long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            least = Math.min(least, end - start);
        }
        System.out.println(least / 1e9);
        for (int column = 0; column < data.classIndex(); column++) {
            System.out.println(evaluator.evaluateAttribute(column));
        }
    }
}
